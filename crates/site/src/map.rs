//! An occupancy grid, checked and indexed.

use crate::SiteError;
use contracts::Pose;
use image::ImageEncoder;
use image::codecs::png::PngEncoder;
use sha2::{Digest, Sha256};
use std::fmt;
use std::ops::Range;
use std::sync::OnceLock;

/// 500 m by 500 m at 5 cm a cell.
pub const MAX_CELLS: u64 = 100_000_000;
const RESOLUTIONS_M: std::ops::RangeInclusive<f64> = 0.001..=10.0;
/// Leaves room for UTM coordinates.
pub(crate) const MAX_ORIGIN_M: f64 = 1e8;
/// Nav2's usual `occupied_thresh`, for maps whose cells hold a probability.
const OCCUPIED_FROM: i8 = 65;

pub(crate) const FREE: i8 = 0;
pub(crate) const OCCUPIED: i8 = 100;
pub(crate) const UNKNOWN: i8 = -1;
pub(crate) const UNKNOWN_GREY: u8 = 205;

/// A `nav_msgs/OccupancyGrid`.
#[derive(Clone, PartialEq)]
pub struct Grid {
    pub width: u32,
    pub height: u32,
    pub resolution_m: f64,
    /// The outer corner of the first cell, in the map frame.
    pub origin: Pose,
    /// Row by row from the lowest y: 0 is free, 100 occupied, -1 unknown.
    pub cells: Vec<i8>,
}

impl fmt::Debug for Grid {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { width, height, resolution_m, origin, .. } = self;
        write!(f, "{width} x {height} cells of {resolution_m} m from {origin}")
    }
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Cell {
    Free,
    Occupied,
    Unknown,
}

impl Cell {
    pub(crate) fn of(value: i8) -> Self {
        match value {
            ..0 => Self::Unknown,
            OCCUPIED_FROM.. => Self::Occupied,
            _ => Self::Free,
        }
    }
}

/// A map that answers where a round robot fits.
#[derive(Clone)]
pub struct Map {
    grid: Grid,
    digest: String,
    /// The digest of the first map that this one continues, if it continues any.
    pub(crate) first_digest: Option<String>,
    /// Made when it is first asked for.
    png: OnceLock<Vec<u8>>,
    /// For each row, its stretches of free cells in order. Far smaller than a distance field, and exact.
    pub(crate) free_spans: Vec<Box<[Range<u32>]>>,
    pub(crate) unknown_read_as_free: bool,
}

impl fmt::Debug for Map {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Map({:?}, {})", self.grid, self.digest)
    }
}

impl Map {
    pub fn from_grid(mut grid: Grid) -> Result<Self, SiteError> {
        let count = cell_count(grid.width, grid.height)?;
        if grid.cells.len() != count {
            let found = grid.cells.len();
            return Err(SiteError::Grid(format!("is {grid:?} but holds {found} cells")));
        }
        if !RESOLUTIONS_M.contains(&grid.resolution_m) {
            let (found, least, most) =
                (grid.resolution_m, RESOLUTIONS_M.start(), RESOLUTIONS_M.end());
            return Err(SiteError::Grid(format!(
                "has a resolution of {found} m, outside {least} to {most} m"
            )));
        }
        let Pose { x, y, yaw } = grid.origin;
        if ![x, y, yaw].iter().all(|value| value.abs() <= MAX_ORIGIN_M) {
            return Err(SiteError::Grid(format!(
                "has its origin at {}, not within {MAX_ORIGIN_M} m of zero",
                grid.origin
            )));
        }
        // `/map` carries a float32. Its shortest decimal is what the map's file said.
        grid.resolution_m =
            (grid.resolution_m as f32).to_string().parse().unwrap_or(grid.resolution_m);
        let free_spans = grid.cells.chunks(grid.width as usize).map(free_spans).collect();
        let (digest, png) = (digest(&grid), OnceLock::new());
        Ok(Self { digest, first_digest: None, png, free_spans, grid, unknown_read_as_free: false })
    }

    pub fn grid(&self) -> &Grid {
        &self.grid
    }

    /// SHA-256 of the geometry and the cells, in hex. A file and the `/map` made from it agree.
    pub fn digest(&self) -> &str {
        &self.digest
    }

    /// What approvals, places and memory are bound to. It is the digest, except for a map that
    /// SLAM has drawn on, which keeps the id that it had: see [`crate::Lineage`].
    pub fn id(&self) -> &str {
        self.first_digest.as_ref().unwrap_or(&self.digest)
    }

    /// Whether the map's image holds the grey that map_saver writes for unknown space, and its
    /// `free_thresh` makes that grey free. Always false for a map that came as a grid.
    pub fn unknown_read_as_free(&self) -> bool {
        self.unknown_read_as_free
    }

    pub fn contains(&self, x: f64, y: f64) -> bool {
        self.cell(self.in_cells(x, y)).is_some()
    }

    /// A grey image whose top row is the highest y: free 254, occupied 0, unknown 205.
    pub fn to_png(&self) -> Vec<u8> {
        self.png.get_or_init(|| self.encode_png()).clone()
    }

    fn encode_png(&self) -> Vec<u8> {
        let Grid { width, height, cells, .. } = &self.grid;
        let shade = |value: &i8| match Cell::of(*value) {
            Cell::Free => 254,
            Cell::Occupied => 0,
            Cell::Unknown => UNKNOWN_GREY,
        };
        let mut pixels = Vec::with_capacity(cells.len());
        for row in cells.chunks(*width as usize).rev() {
            pixels.extend(row.iter().map(shade));
        }
        let mut png = Vec::new();
        PngEncoder::new(&mut png)
            .write_image(&pixels, *width, *height, image::ExtendedColorType::L8)
            .expect("a checked grid encodes into memory");
        png
    }

    /// A point of the map frame as a fractional column and row.
    pub(crate) fn in_cells(&self, x: f64, y: f64) -> (f64, f64) {
        let local = self.grid.origin.relative(Pose::new(x, y, 0.0));
        (local.x / self.grid.resolution_m, local.y / self.grid.resolution_m)
    }

    pub(crate) fn cell(&self, (column, row): (f64, f64)) -> Option<Cell> {
        let Grid { width, height, cells, .. } = &self.grid;
        let inside =
            column >= 0.0 && row >= 0.0 && column < f64::from(*width) && row < f64::from(*height);
        inside.then(|| Cell::of(cells[row as usize * *width as usize + column as usize]))
    }
}

pub(crate) fn cell_count(width: u32, height: u32) -> Result<usize, SiteError> {
    match u64::from(width) * u64::from(height) {
        count @ 1..=MAX_CELLS => Ok(count as usize),
        _ => Err(SiteError::Grid(format!(
            "is {width} x {height} cells; it must have from 1 to {MAX_CELLS}"
        ))),
    }
}

fn free_spans(row: &[i8]) -> Box<[Range<u32>]> {
    let mut spans: Vec<Range<u32>> = Vec::new();
    for (column, value) in (0..).zip(row) {
        if Cell::of(*value) == Cell::Free {
            match spans.last_mut() {
                Some(span) if span.end == column => span.end += 1,
                _ => spans.push(column..column + 1),
            }
        }
    }
    spans.into()
}

fn digest(grid: &Grid) -> String {
    let mut hash = Sha256::new_with_prefix("rosclaw map 1");
    hash.update(grid.width.to_le_bytes());
    hash.update(grid.height.to_le_bytes());
    hash.update((grid.resolution_m as f32).to_le_bytes());
    // Rounded, since the heading has been through a quaternion on `/map`.
    let Pose { x, y, yaw } = grid.origin;
    for value in [x, y, yaw.sin(), yaw.cos()] {
        hash.update(((value * 1e6).round() as i64).to_le_bytes());
    }
    for row in grid.cells.chunks(grid.width as usize) {
        hash.update(row.iter().map(|cell| cell.cast_unsigned()).collect::<Vec<_>>());
    }
    hex::encode(hash.finalize())
}
