//! Time to build the grammar and to read the sentences of `dev.jsonl`, with few places and with many.

use std::hint::black_box;
use std::time::{Duration, Instant};

use language::corpus::Case;
use language::{Context, Grammar, MAX_CHARACTERS, PlaceNames};

/// The quickest of several runs, which leaves out what else the machine was doing.
fn time(grammar: &Grammar, text: &str) -> Duration {
    let once = |_| {
        let start = Instant::now();
        black_box(grammar.understand(black_box(text), &Context::default()));
        start.elapsed()
    };
    (0..20).map(once).min().unwrap_or_default()
}

fn main() -> serde_json::Result<()> {
    let site: Vec<PlaceNames> = language::corpus::evaluation_places();
    let cases = include_str!("../corpus/dev.jsonl").lines().map(serde_json::from_str);
    let cases: Vec<Case> = cases.collect::<Result<_, _>>()?;
    for count in [site.len(), 10_000] {
        let shelf = |i| PlaceNames {
            id: format!("shelf_{i}"),
            names: vec![format!("{i}号货架"), format!("shelf {i}")],
        };
        let places: Vec<_> = site.iter().cloned().chain((site.len()..count).map(shelf)).collect();
        let start = Instant::now();
        let grammar = Grammar::new(places);
        let built = start.elapsed();
        let mut times: Vec<_> = cases.iter().map(|case| time(&grammar, &case.text)).collect();
        times.sort();
        println!(
            "{count} places: built in {built:.1?}; median {:.1?}, slowest {:.1?}",
            times[times.len() / 2],
            times[times.len() - 1]
        );
        for length in [MAX_CHARACTERS, 10 * MAX_CHARACTERS, 100 * MAX_CHARACTERS] {
            let text: String =
                "别去厨房，go to the dooor then 左转".chars().cycle().take(length).collect();
            println!("  {length} characters: {:.1?}", time(&grammar, &text));
        }
    }
    Ok(())
}
