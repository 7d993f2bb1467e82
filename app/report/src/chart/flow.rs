//! A small dataflow graph, drawn from its inputs down.

use super::canvas::{CHARACTER, Canvas, INK, Point};

const ROW: f64 = 52.0;
const BOX_HEIGHT: f64 = 24.0;
const GAP: f64 = 18.0;
const EDGE_COLOUR: &str = "#777777";

/// Each box has a label, and the earlier boxes that it reads.
pub struct Flow {
    pub title: String,
    pub boxes: Vec<(String, Vec<usize>)>,
}

/// A box, or a bend in an edge that passes a row.
struct Slot {
    label: Option<usize>,
    above: Vec<usize>,
    row: usize,
    x: f64,
}

impl Flow {
    fn width(&self, slot: &Slot) -> f64 {
        (slot.label).map_or(0.0, |each| {
            CHARACTER * self.boxes[each].0.chars().count() as f64 + GAP
        })
    }

    /// Every edge then joins neighbouring rows, so none crosses a box.
    fn slots(&self) -> Vec<Slot> {
        let (mut slots, mut places) = (Vec::<Slot>::new(), Vec::<usize>::new());
        for (label, (_, operands)) in self.boxes.iter().enumerate() {
            let rows = operands.iter().map(|&each| slots[places[each]].row + 1);
            let row = rows.max().unwrap_or(0);
            let above = Vec::from_iter(operands.iter().map(|&operand| {
                (slots[places[operand]].row + 1..row).fold(places[operand], |from, row| {
                    let (label, above, x) = (None, vec![from], 0.0);
                    let bend = slots
                        .iter()
                        .position(|each| each.label.is_none() && each.above == above);
                    bend.unwrap_or_else(|| {
                        slots.push(Slot {
                            label,
                            above,
                            row,
                            x,
                        });
                        slots.len() - 1
                    })
                })
            }));
            places.push(slots.len());
            let (label, x) = (Some(label), 0.0);
            slots.push(Slot {
                label,
                above,
                row,
                x,
            });
        }
        slots
    }

    pub fn svg(&self) -> String {
        let mut slots = self.slots();
        let rows = slots.iter().map(|slot| slot.row + 1).max().unwrap_or(0);
        let mut widest = 0.0_f64;
        for row in 0..rows {
            let pull = |slot: &Slot| {
                slot.above.iter().map(|&each| slots[each].x).sum::<f64>()
                    / slot.above.len().max(1) as f64
            };
            let mut own = Vec::from_iter((0..slots.len()).filter(|&each| slots[each].row == row));
            own.sort_by(|&a, &b| pull(&slots[a]).total_cmp(&pull(&slots[b])));
            let whole: f64 = own.iter().map(|&each| self.width(&slots[each]) + GAP).sum();
            let mut left = -whole / 2.0;
            for each in own {
                let room = self.width(&slots[each]) + GAP;
                slots[each].x = left + room / 2.0;
                left += room;
            }
            widest = widest.max(whole);
        }
        let at = |slot: &Slot, down: f64| -> Point {
            (
                slot.x + widest / 2.0,
                ROW * (slot.row as f64 + 0.5) + down * BOX_HEIGHT,
            )
        };
        let mut canvas = Canvas::default();
        for slot in &slots {
            let ends = [at(slot, -0.5), at(slot, 0.5)];
            for &from in &slot.above {
                canvas.line(&[at(&slots[from], 0.5), ends[0]], EDGE_COLOUR, "");
            }
            let Some(label) = slot.label else {
                canvas.line(&ends, EDGE_COLOUR, "");
                continue;
            };
            let ([(x, top), (_, bottom)], half) = (ends, self.width(slot) / 2.0);
            let (left, right) = (x - half, x + half);
            canvas.line(
                &[
                    (left, top),
                    (right, top),
                    (right, bottom),
                    (left, bottom),
                    (left, top),
                ],
                INK,
                "",
            );
            canvas.text(at(slot, 0.19), "middle", "", &self.boxes[label].0);
        }
        canvas.finish((widest, ROW * rows as f64), &self.title)
    }
}
