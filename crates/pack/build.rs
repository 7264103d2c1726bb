fn main() {
    // The bundled packs are embedded, and cargo cannot see that by itself.
    println!("cargo::rerun-if-changed=../../robot-packs");
}
