//! Reads a map's YAML and image by the rules of Nav2's map_server.

use crate::map::{FREE, Grid, Map, OCCUPIED, UNKNOWN, UNKNOWN_GREY, cell_count};
use crate::{SiteError, read_text};
use contracts::Pose;
use image::{DynamicImage, GenericImageView, ImageDecoder, ImageReader, Rgba};
use serde::Deserialize;
use std::path::Path;

const MAX_YAML_BYTES: u64 = 1 << 20;

/// Like map_server, this ignores other keys.
#[derive(Deserialize)]
struct Description {
    image: String,
    resolution: f64,
    origin: [f64; 3],
    free_thresh: f64,
    occupied_thresh: f64,
    negate: Negate,
    mode: Option<String>,
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "negate must be 0, 1, true or false")]
enum Negate {
    Number(i64),
    Flag(bool),
}

#[derive(Clone, Copy, PartialEq)]
enum Mode {
    Trinary,
    Scale,
    Raw,
}

impl Map {
    /// Loads a Nav2 map: a YAML file and the PGM, PNG or BMP image that it names.
    pub fn load(yaml: &Path) -> Result<Self, SiteError> {
        let description: Description = serde_saphyr::from_str(&read_text(yaml, MAX_YAML_BYTES)?)
            .map_err(|error| SiteError::in_file(yaml, format!("is not a map's YAML: {error}")))?;
        let mode = description.check().map_err(|problem| SiteError::in_file(yaml, problem))?;
        let image_path = yaml.with_file_name("").join(&description.image);
        let image = read_image(&image_path)?;
        let [x, y, yaw] = description.origin;
        let grid = Grid {
            width: image.width(),
            height: image.height(),
            resolution_m: description.resolution,
            origin: Pose::new(x, y, yaw),
            cells: description.cells(mode, &image),
        };
        let mut map = Self::from_grid(grid).map_err(|error| SiteError::in_file(yaml, error))?;
        map.unknown_read_as_free = description.cell(mode, UNKNOWN_GREY) == FREE
            && image.into_luma8().contains(&UNKNOWN_GREY);
        Ok(map)
    }
}

fn read_image(path: &Path) -> Result<DynamicImage, SiteError> {
    let unreadable =
        |error| SiteError::in_file(path, format!("is not a whole PGM, PNG or BMP image: {error}"));
    let decoder = ImageReader::open(path)
        .and_then(ImageReader::with_guessed_format)
        .map_err(|cause| SiteError::Read { path: path.to_owned(), cause })?
        .into_decoder()
        .map_err(unreadable)?;
    let (width, height) = decoder.dimensions();
    cell_count(width, height).map_err(|error| SiteError::in_file(path, error))?;
    DynamicImage::from_decoder(decoder).map_err(unreadable)
}

impl Description {
    fn check(&self) -> Result<Mode, String> {
        if self.image.is_empty() {
            return Err("`image` is empty".into());
        }
        if !(self.free_thresh.is_finite() && self.occupied_thresh.is_finite()) {
            return Err("`free_thresh` and `occupied_thresh` must be finite numbers".into());
        }
        match self.mode.as_deref().map(str::to_lowercase).as_deref() {
            None | Some("trinary") => Ok(Mode::Trinary),
            Some("scale") => Ok(Mode::Scale),
            Some("raw") => Ok(Mode::Raw),
            Some(other) => Err(format!("`mode` is {other:?}, not trinary, scale or raw")),
        }
    }

    fn cells(&self, mode: Mode, image: &DynamicImage) -> Vec<i8> {
        let by_grey: Vec<i8> = (0..=u8::MAX).map(|grey| self.cell(mode, grey)).collect();
        let mut cells = Vec::with_capacity(image.width() as usize * image.height() as usize);
        if let Some(grey) = image.as_luma8() {
            for row in grey.chunks(image.width() as usize).rev() {
                cells.extend(row.iter().map(|grey| by_grey[usize::from(*grey)]));
            }
            return cells;
        }
        for y in (0..image.height()).rev() {
            cells.extend((0..image.width()).map(|x| match image.get_pixel(x, y) {
                Rgba([.., alpha]) if alpha < u8::MAX && mode != Mode::Raw => UNKNOWN,
                Rgba([red, green, blue, _]) => by_grey[luma(red, green, blue)],
            }));
        }
        cells
    }

    /// map_server works in float32, which decides the greys that fall right on a threshold.
    fn cell(&self, mode: Mode, grey: u8) -> i8 {
        let (free, occupied) = (self.free_thresh as f32, self.occupied_thresh as f32);
        let shade = f32::from(grey) / 255.0;
        let occupancy = match self.negate {
            Negate::Number(0) | Negate::Flag(false) => 1.0 - shade,
            _ => shade,
        };
        match mode {
            Mode::Raw if grey <= 100 => grey.cast_signed(),
            Mode::Raw => UNKNOWN,
            _ if occupancy <= free => FREE,
            _ if occupancy >= occupied => OCCUPIED,
            Mode::Trinary => UNKNOWN,
            Mode::Scale => ((occupancy - free) / (occupied - free) * 100.0).round() as i8,
        }
    }
}

/// Rec. 601 luma, as GraphicsMagick makes grey from colour.
fn luma(red: u8, green: u8, blue: u8) -> usize {
    (299 * usize::from(red) + 587 * usize::from(green) + 114 * usize::from(blue) + 500) / 1000
}
