//! The views of an array: a page, a plot and a picture. Each view's size is bounded, whatever the array's.

use protocol::runs::{PICTURE_SIDE, Page, Series};

use crate::{Array, Scalar, files, number::Encoding, statistics::Tally};

const MAX_ROWS: usize = 1000;
const MAX_COLUMNS: usize = 64;
const MAX_SERIES: usize = 4;
const PLOT_POINTS: usize = 400;
/// Magenta, which no shade of grey is mistaken for.
const NOT_FINITE: [u8; 3] = [255, 0, 255];

impl Array {
    pub fn page(&self, start: usize, count: usize) -> Page {
        let lanes = &self.lanes[..self.lanes.len().min(MAX_COLUMNS)];
        let end = start.saturating_add(count.min(MAX_ROWS)).min(self.count());
        let row = |index| lanes.iter().map(|it| it.scalar.format(self.get(index, it))).collect();
        Page {
            start: start as u64,
            columns: lanes.iter().map(|it| it.name().to_owned()).collect(),
            rows: (start..end).map(row).collect(),
        }
    }

    /// Each point spans a stretch of elements, so that one stray value among millions still shows.
    pub fn plot(&self) -> Vec<Series> {
        let points = self.count().min(PLOT_POINTS);
        let edge = |point: usize| point * self.count() / points;
        let series = self.lanes.iter().take(MAX_SERIES).map(|lane| Series {
            name: lane.name().to_owned(),
            points: (0..points)
                .map(|it| Tally::of(self.column(lane, edge(it)..edge(it + 1))).range())
                .collect(),
        });
        series.collect()
    }

    /// A PNG of data with two dimensions and up to four components, of which the fourth is left out.
    pub fn picture(&self) -> Option<Vec<u8>> {
        let (width, height) = self.grid().filter(|(width, height)| *width.min(height) > 1)?;
        let (scalar, components) = self.element.components().filter(|it| it.1 <= 4)?;
        let lanes = &self.lanes[..components.min(3)];
        let step = width.max(height).div_ceil(PICTURE_SIDE);
        let indices: Vec<usize> = (0..height)
            .step_by(step)
            .flat_map(|y| (0..width).step_by(step).map(move |x| y * width + x))
            .collect();
        let pixel = |index: usize| lanes.iter().map(move |it| self.get(index, it).to_f64());
        let [black, white] = match Tally::of(indices.iter().flat_map(|it| pixel(*it))).range() {
            _ if scalar == Scalar::UChar => [0.0, 255.0],
            Some([low, high]) if components > 1 && low >= 0.0 && high <= 1.0 => [0.0, 1.0],
            Some([low, high]) if low < high => [low, high],
            _ => [0.0, 1.0],
        };
        let colour = |index: &usize| {
            let mut colour = [0; 3];
            for (channel, number) in colour.iter_mut().zip(pixel(*index)) {
                if !number.is_finite() {
                    return NOT_FINITE;
                }
                *channel = ((number - black) / (white - black) * 255.0).round() as u8;
            }
            if components == 1 { [colour[0]; 3] } else { colour }
        };
        let pixels: Vec<u8> = indices.iter().flat_map(colour).collect();
        files::encode_png((width.div_ceil(step), height.div_ceil(step)), 3, 1, &pixels).ok()
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::{Fill, Type, fixtures::*};

    #[test]
    fn a_page_ends_with_the_array() {
        let array = Array::filled(&FLOAT, 5000, Fill::Index).unwrap();
        assert_eq!(array.page(4998, 10).rows, [["4998"], ["4999"]]);
        assert_eq!(array.page(0, usize::MAX).rows.len(), MAX_ROWS);
        assert!(array.page(usize::MAX, 10).rows.is_empty());
    }

    #[test]
    fn one_stray_value_shows_in_the_plot() {
        let mut bytes = vec![0; 100_003];
        bytes[100_002] = 9;
        let points = Array::new(&Type::Scalar(Scalar::UChar), bytes).plot().remove(0).points;
        assert_eq!(points[PLOT_POINTS - 2..], [Some([0.0, 0.0]), Some([0.0, 9.0])]);
    }

    #[test]
    fn a_picture_spans_the_values_and_marks_nan() {
        let decoded = |array: Array| {
            let file = tempfile::Builder::new().suffix(".png").tempfile().unwrap();
            std::fs::write(&file, array.picture().unwrap()).unwrap();
            files::read(&disk::Disk, file.path(), &Type::Vector(Scalar::UChar, 3), u64::MAX)
                .unwrap()
        };
        let small = decoded(array(&FLOAT, json!([[-2, 8], [0, "nan"]])));
        assert_eq!(text(&small), "0 0 0, 255 255 255, 51 51 51, 255 0 255");
        let wide = Array::zeroed(&FLOAT, 8 * 2048).unwrap().with_width(Some(2048));
        assert_eq!(decoded(wide).grid(), Some((512, 2)));
    }
}
