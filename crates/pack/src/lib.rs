//! Robot Packs: manifest, schemas, policies and signatures.
