//! The map as a picture that a model can read: cropped, scaled and marked.

use contracts::Pose;
use contracts::api::{MapInfo, ZoneKind, ZoneOutline};
use image::{GrayImage, ImageFormat, ImageResult, Rgb, RgbImage};
use serde::Serialize;
use std::io::Cursor;

/// Vision models shrink larger images, which would falsify the scale that we state.
const LONGER_SIDE_PX: f64 = 768.0;
const MARGIN_CELLS: u32 = 10;
const UNKNOWN: u8 = 205;
const ROBOT: Rgb<u8> = Rgb([0, 90, 255]);
const PLACE: Rgb<u8> = Rgb([220, 0, 0]);
const KEEP_OUT: Rgb<u8> = Rgb([255, 170, 220]);
const SLOW: Rgb<u8> = Rgb([255, 230, 110]);
/// Three dots by five, row after row.
const DIGITS: [u16; 10] =
    [0o75557, 0o26227, 0o71747, 0o71717, 0o55711, 0o74717, 0o74757, 0o71111, 0o75757, 0o75717];
const DOT_PX: i64 = 3;

pub struct Picture {
    pub image: RgbImage,
    pub metres_per_pixel: f64,
    /// In the map frame. The heading is that of the image's rows, left to right.
    pub top_left: Pose,
}

/// The outermost columns and rows of something drawn.
#[derive(Debug, PartialEq, Serialize)]
pub struct Extent {
    left: u32,
    top: u32,
    right: u32,
    bottom: u32,
}

impl Picture {
    pub fn of_map(png: &[u8], map: &MapInfo) -> ImageResult<Self> {
        let mut reader = image::ImageReader::with_format(Cursor::new(png), ImageFormat::Png);
        reader.no_limits();
        let cells = reader.decode()?.into_luma8();
        let [left, top, right, bottom] = mapped_part(&cells);
        let cells_per_pixel = f64::from((right - left).max(bottom - top)) / LONGER_SIDE_PX;
        let pixels = |cells: u32| (f64::from(cells) / cells_per_pixel).round().max(1.0) as u32;
        let span = |pixel: u32, start: u32, end: u32| {
            let edge = |pixel: u32| start + (f64::from(pixel) * cells_per_pixel) as u32;
            let first = edge(pixel).min(end - 1);
            first..edge(pixel + 1).clamp(first + 1, end)
        };
        let image = RgbImage::from_fn(pixels(right - left), pixels(bottom - top), |x, y| {
            // The darkest cell wins, so that a thin wall survives shrinking.
            let (columns, width) = (span(x, left, right), cells.width() as usize);
            let columns = columns.start as usize..columns.end as usize;
            let darkest =
                |y: u32| cells.as_raw()[y as usize * width..][columns.clone()].iter().min();
            Rgb([*span(y, top, bottom).filter_map(darkest).min().unwrap_or(&UNKNOWN); 3])
        });
        let metres = |cells: u32| f64::from(cells) * map.resolution_m;
        let top_left =
            map.origin.compose(Pose::new(metres(left), metres(cells.height() - top), 0.0));
        Ok(Self { image, metres_per_pixel: cells_per_pixel * map.resolution_m, top_left })
    }

    /// Column and row, if the pose is in the picture.
    pub fn pixel(&self, pose: Pose) -> Option<[i64; 2]> {
        let [x, y] = self.project(pose).map(f64::floor);
        let within = |at: f64, size: u32| (0.0..f64::from(size)).contains(&at);
        (within(x, self.image.width()) && within(y, self.image.height()))
            .then_some([x as i64, y as i64])
    }

    fn project(&self, pose: Pose) -> [f64; 2] {
        let local = self.top_left.relative(pose);
        [local.x, -local.y].map(|metres| metres / self.metres_per_pixel)
    }

    /// Tints the zone, so that walls show through it. `None` if it is outside the picture.
    pub fn mark_zone(&mut self, zone: &ZoneOutline) -> Option<Extent> {
        let tint = if zone.kind == ZoneKind::KeepOut { KEEP_OUT } else { SLOW };
        let mut extent: Option<Extent> = None;
        for (y, crossings) in (0..).zip(self.crossings(&zone.polygons)) {
            for [from, to] in crossings.as_chunks().0 {
                // Outwards, so that a thin zone survives shrinking.
                for x in from.floor() as u32..(to.ceil() as u32).min(self.image.width()) {
                    let Rgb(shade) = self.image[(x, y)];
                    self.image[(x, y)] = Rgb([0, 1, 2].map(|part| shade[part].min(tint[part])));
                    let it = extent.get_or_insert(Extent { left: x, top: y, right: x, bottom: y });
                    (it.left, it.right, it.bottom) = (it.left.min(x), it.right.max(x), y);
                }
            }
        }
        extent
    }

    /// For each row, the columns at which the loops cross its middle, from left to right.
    fn crossings(&self, loops: &[Vec<[f64; 2]>]) -> Vec<Vec<f64>> {
        let mut rows = vec![Vec::new(); self.image.height() as usize];
        for corners in loops {
            let corners = corners.iter().map(|&[x, y]| self.project(Pose::new(x, y, 0.0)));
            for ([x1, y1], [x2, y2]) in corners.clone().zip(corners.cycle().skip(1)) {
                let [first, end] = [y1.min(y2), y1.max(y2)].map(|y| (y - 0.5).ceil() as usize);
                for (y, row) in rows.iter_mut().enumerate().take(end).skip(first) {
                    row.push(x1 + (x2 - x1) * (y as f64 + 0.5 - y1) / (y2 - y1));
                }
            }
        }
        rows.iter_mut().for_each(|row| row.sort_by(f64::total_cmp));
        rows
    }

    pub fn mark_place(&mut self, pose: Pose, number: usize) {
        let Some([x, y]) = self.pixel(pose) else { return };
        self.disc([x, y], 5, PLACE);
        for (digit, index) in number.to_string().bytes().zip(0..) {
            let lit = |dot: &i64| DIGITS[usize::from(digit - b'0')] >> (14 - dot) & 1 == 1;
            for dot in (0..15).filter(lit) {
                let at = [x + (4 * index + dot % 3 + 3) * DOT_PX, y + (dot / 3 - 6) * DOT_PX];
                self.disc(at, DOT_PX / 2, PLACE);
            }
        }
    }

    pub fn mark_robot(&mut self, pose: Pose, radius_m: f64) {
        let Some([x, y]) = self.pixel(pose) else { return };
        let radius = (radius_m / self.metres_per_pixel).clamp(7.0, LONGER_SIDE_PX) as i64;
        self.disc([x, y], radius, ROBOT);
        let (sin, cos) = self.top_left.turn_to(pose).sin_cos();
        for step in (0..radius * 2).map(|step| step as f64) {
            self.disc([x + (step * cos) as i64, y - (step * sin) as i64], 2, ROBOT);
        }
    }

    fn disc(&mut self, [x, y]: [i64; 2], radius: i64, colour: Rgb<u8>) {
        let square = (-radius..=radius).flat_map(|dx| (-radius..=radius).map(move |dy| (dx, dy)));
        for (dx, dy) in square.filter(|(dx, dy)| dx * dx + dy * dy <= radius * (radius + 1)) {
            if let (Ok(x), Ok(y)) = (u32::try_from(x + dx), u32::try_from(y + dy))
                && let Some(pixel) = self.image.get_pixel_mut_checked(x, y)
            {
                *pixel = colour;
            }
        }
    }

    pub fn png(&self) -> ImageResult<Vec<u8>> {
        let mut png = Cursor::new(Vec::new());
        self.image.write_to(&mut png, ImageFormat::Png)?;
        Ok(png.into_inner())
    }
}

/// Left, top, right and bottom. SLAM leaves most of a map file unknown.
fn mapped_part(cells: &GrayImage) -> [u32; 4] {
    let (width, height) = cells.dimensions();
    let known = |(row, y): (&[u8], u32)| {
        let is_known = |shade: &u8| *shade != UNKNOWN;
        let (first, last) = (row.iter().position(is_known)?, row.iter().rposition(is_known)?);
        Some([first as u32, y, last as u32 + 1, y + 1])
    };
    let [left, top, right, bottom] = (cells.chunks(width as usize).zip(0..))
        .filter_map(known)
        .reduce(|a, b| [a[0].min(b[0]), a[1].min(b[1]), a[2].max(b[2]), a[3].max(b[3])])
        .unwrap_or([0, 0, width, height]);
    [
        left.saturating_sub(MARGIN_CELLS),
        top.saturating_sub(MARGIN_CELLS),
        width.min(right + MARGIN_CELLS),
        height.min(bottom + MARGIN_CELLS),
    ]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_wall_is_drawn_where_the_scale_says_on_a_cropped_turned_and_shrunk_map() {
        let (width, height, origin) = (2000, 60, Pose::new(3.0, -1.0, 0.7));
        let mut cells = vec![-1; 2000 * 60];
        cells[2000 * 20..2000 * 30].fill(0);
        cells[2000 * 25 + 1500] = 100;
        let grid = site::Grid { width, height, resolution_m: 0.05, origin, cells };
        let png = site::Map::from_grid(grid).unwrap().to_png();
        let map = MapInfo {
            revision: String::new(),
            digest: String::new(),
            width,
            height,
            resolution_m: 0.05,
            origin,
        };
        let picture = Picture::of_map(&png, &map).unwrap();

        let wall = origin.compose(Pose::new(1500.5 * 0.05, 25.5 * 0.05, 0.0));
        let [x, y] = picture.pixel(wall).unwrap();
        let dark = picture.image.enumerate_pixels().filter(|(_, _, shade)| shade[0] == 0);
        let misses = dark
            .map(|(at_x, at_y, _)| (x - i64::from(at_x)).abs().max((y - i64::from(at_y)).abs()));
        assert!(matches!(misses.collect::<Vec<_>>()[..], [0 | 1]));
        assert_eq!(picture.pixel(origin.compose(Pose::new(-1.0, 0.0, 0.0))), None);
    }

    #[test]
    fn a_zone_is_tinted_up_to_the_edge_but_not_in_its_hole_nor_over_a_wall() {
        let (white, black) = (Rgb([255; 3]), Rgb([0; 3]));
        let image = RgbImage::from_fn(10, 10, |x, _| if x == 0 { black } else { white });
        let mut picture =
            Picture { image, metres_per_pixel: 1.0, top_left: Pose::new(0.0, 10.0, 0.0) };
        let square = |low, high| vec![[low, low], [high, low], [high, high], [low, high]];
        let zone = |polygons| ZoneOutline {
            name: String::new(),
            kind: ZoneKind::KeepOut,
            speed_mps: None,
            speed_percent: None,
            polygons,
        };
        let extent = picture.mark_zone(&zone(vec![square(-3.0, 6.0), square(2.0, 4.0)]));
        assert_eq!(extent, Some(Extent { left: 0, top: 4, right: 5, bottom: 9 }));
        let row = [0, 1, 2, 4, 6].map(|x| picture.image[(x, 7)]);
        assert_eq!(row, [black, KEEP_OUT, white, KEEP_OUT, white]);
        assert_eq!(picture.mark_zone(&zone(vec![square(20.0, 30.0)])), None);
    }
}
