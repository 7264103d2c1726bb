use image::{DynamicImage, GrayImage, ImageFormat, RgbaImage};
use site::Map;
use std::io::Cursor;

const YAML: &str = "image: floor\nresolution: 0.05\norigin: [-1, 2.5, 0]\nnegate: 0\n\
                    occupied_thresh: 0.65\nfree_thresh: 0.196\n";
const GREYS: [u8; 6] = [0, 50, 128, 205, 254, 255];
const TRINARY: [i8; 6] = [-1, 0, 0, 100, 100, -1];

fn load(yaml: &str, image: &[u8]) -> Result<Map, String> {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("map.yaml"), yaml).unwrap();
    std::fs::write(folder.path().join("floor"), image).unwrap();
    Map::load(&folder.path().join("map.yaml")).map_err(|error| error.to_string())
}

fn cells(yaml: &str, image: &[u8]) -> Vec<i8> {
    load(yaml, image).unwrap().grid().cells.clone()
}

fn pgm() -> Vec<u8> {
    [b"P5\n# a comment\n3 2\n255\n".as_slice(), &GREYS].concat()
}

fn encode(image: impl Into<DynamicImage>, format: ImageFormat) -> Vec<u8> {
    let mut bytes = Cursor::new(Vec::new());
    image.into().write_to(&mut bytes, format).unwrap();
    bytes.into_inner()
}

#[test]
fn every_image_format_gives_the_same_cells_from_the_bottom_row_up() {
    let grey = DynamicImage::from(GrayImage::from_raw(3, 2, GREYS.to_vec()).unwrap());
    for image in [
        pgm(),
        b"P2\n3 2\n255\n0 50 128\n205 254 255\n".to_vec(),
        encode(grey.to_luma16(), ImageFormat::Png),
        encode(grey.to_rgb8(), ImageFormat::Png),
        encode(grey.to_rgba8(), ImageFormat::Png),
        encode(grey, ImageFormat::Bmp),
    ] {
        assert_eq!(cells(YAML, &image), TRINARY);
    }
}

#[test]
fn mode_negate_and_thresholds_decide_the_cells() {
    for (from, to, wanted) in [
        ("negate: 0", "negate: false", TRINARY),
        ("negate: 0", "negate: 1", [100, 100, 100, 0, -1, -1]),
        ("negate: 0", "negate: true", [100, 100, 100, 0, -1, -1]),
        ("negate: 0", "negate: 0\nmode: Scale", [0, 0, 0, 100, 100, 67]),
        ("negate: 0", "negate: 1\nmode: raw", [-1, -1, -1, 0, 50, -1]),
        ("0.196", "0.25", [0, 0, 0, 100, 100, -1]),
        ("\n", "\r\n", TRINARY),
        ("image", "\u{feff}image", TRINARY),
        ("image", "# saved by hand\n\nnote: extra\nimage", TRINARY),
    ] {
        assert_eq!(cells(&YAML.replace(from, to), &pgm()), wanted, "{to:?}");
    }
}

#[test]
fn a_threshold_that_frees_unknown_space_is_noticed() {
    let loose = YAML.replace("0.196", "0.25");
    assert!(load(&loose, &pgm()).unwrap().unknown_read_as_free());
    assert!(!load(YAML, &pgm()).unwrap().unknown_read_as_free());
    assert!(!load(&loose, b"P2 2 1 255 0 254").unwrap().unknown_read_as_free());
}

#[test]
fn a_transparent_pixel_is_unknown() {
    let image = RgbaImage::from_raw(2, 1, vec![255, 255, 255, 255, 255, 255, 255, 254]).unwrap();
    assert_eq!(cells(YAML, &encode(image, ImageFormat::Png)), [0, -1]);
}

#[test]
fn a_map_comes_back_from_its_png() {
    let arena = Map::arena();
    let yaml =
        YAML.replace("-1, 2.5", &format!("{}, {}", arena.grid().origin.x, arena.grid().origin.y));
    assert_eq!(load(&yaml, &arena.to_png()).unwrap().digest(), arena.digest());
}

#[test]
fn a_bad_file_is_refused_with_its_cause() {
    for (from, to, cause) in [
        ("resolution: 0.05\n", "", "resolution"),
        ("0.05", "-0.05", "resolution"),
        (", 0]", "]", "origin"),
        ("negate: 0", "negate: maybe", "negate"),
        ("negate: 0", "negate: 0\nmode: fancy", "fancy"),
        ("floor", "missing.pgm", "missing.pgm"),
        ("floor", "''", "`image` is empty"),
        ("0.65", ".nan", "occupied_thresh"),
    ] {
        let error = load(&YAML.replace(from, to), &pgm()).unwrap_err();
        assert!(error.contains(cause), "{error}");
    }
    for (image, cause) in [
        (&pgm()[..26], "whole"),
        (b"text", "PGM, PNG or BMP"),
        (b"P5\n90000 90000\n255\n", "90000 x 90000"),
    ] {
        let error = load(YAML, image).unwrap_err();
        assert!(error.contains(cause), "{error}");
    }
}
