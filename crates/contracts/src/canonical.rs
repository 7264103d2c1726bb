//! Canonical JSON (RFC 8785), so that equal content has one spelling and one hash.
//!
//! Every ledger row passes through here. `serde_json_canonicalizer` allocates for each token and
//! parses each key again, so it serves only as the reference in the tests.

use serde::Serialize;
use serde_json::Value;
use sha2::{Digest, Sha256};

pub fn canonical_json(value: &impl Serialize) -> String {
    let value = serde_json::to_value(value).expect("contract types have string keys");
    let mut text = Vec::with_capacity(1024);
    write(&value, &mut text).expect("writing to memory does not fail");
    String::from_utf8(text).expect("JSON is UTF-8")
}

pub fn canonical_hash(value: &impl Serialize) -> String {
    sha256_hex(canonical_json(value).as_bytes())
}

pub fn sha256_hex(bytes: &[u8]) -> String {
    hex::encode(Sha256::digest(bytes))
}

/// serde_json already spells strings as the RFC does. Numbers and the order of keys differ.
fn write(value: &Value, out: &mut Vec<u8>) -> serde_json::Result<()> {
    match value {
        Value::Number(number) => {
            let number = number.as_f64().expect("every number has a nearest double");
            out.extend_from_slice(ryu_js::Buffer::new().format_finite(number).as_bytes());
        }
        Value::Array(items) => {
            out.push(b'[');
            for (index, item) in items.iter().enumerate() {
                out.extend((index > 0).then_some(b','));
                write(item, out)?;
            }
            out.push(b']');
        }
        Value::Object(fields) => {
            let mut fields: Vec<_> = fields.iter().collect();
            fields.sort_by(|(a, _), (b, _)| a.encode_utf16().cmp(b.encode_utf16()));
            out.push(b'{');
            for (index, (key, field)) in fields.into_iter().enumerate() {
                out.extend((index > 0).then_some(b','));
                serde_json::to_writer(&mut *out, key)?;
                out.push(b':');
                write(field, out)?;
            }
            out.push(b'}');
        }
        Value::Null | Value::Bool(_) | Value::String(_) => serde_json::to_writer(out, value)?,
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::collection::{btree_map, vec};
    use proptest::{prelude::*, test_runner::RngSeed};

    /// Rich in escapes, and in characters that UTF-8 and UTF-16 put in different orders.
    fn text() -> impl Strategy<Value = String> {
        let awkward = prop::sample::select(vec!['\u{fb33}', '😀', '"', '\\', '/', '\u{7f}', 'a']);
        let letter = prop_oneof![awkward, prop::char::range('\0', ' '), any::<char>()];
        vec(letter, 0..4).prop_map(String::from_iter)
    }

    fn json() -> impl Strategy<Value = Value> {
        let leaf = prop_oneof![
            any::<Option<bool>>().prop_map(Value::from),
            any::<i64>().prop_map(Value::from),
            any::<u64>().prop_map(Value::from),
            any::<f64>().prop_map(Value::from),
            (-99..99, -9..24).prop_map(|(n, power)| (f64::from(n) * 10f64.powi(power)).into()),
            text().prop_map(Value::from),
        ];
        leaf.prop_recursive(3, 40, 8, |inner| {
            let object = btree_map(text(), inner.clone(), 0..8).prop_map(Value::from_iter);
            prop_oneof![vec(inner, 0..6).prop_map(Value::from), object]
        })
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            cases: 1000,
            rng_seed: RngSeed::Fixed(8785),
            failure_persistence: None,
            ..ProptestConfig::default()
        })]

        #[test]
        fn agrees_with_the_reference(value in json(), x: f64) {
            let typed = (value, crate::Pose::new(x, -0.0, 1e21), crate::Mode::DryRun);
            let reference = serde_json_canonicalizer::to_string(&typed).unwrap();
            prop_assert_eq!(canonical_json(&typed), reference);
        }
    }
}
