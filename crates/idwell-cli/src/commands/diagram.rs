//! A kind's bits, drawn as boxes to scale.

use idwell::explain::Explanation;

use crate::output::{FAINT, labelled, style_of};

const BITS_IN_A_ROW: u32 = 32;

/// The boxes, and then each run's name and width, since a narrow box cuts its name short.
pub fn draw(about: &Explanation) -> String {
    let (mut rows, mut legend, mut placed) = (Vec::<Vec<(usize, String)>>::new(), Vec::new(), 0);
    let segments: Vec<_> = about.segments().collect();
    for segment in &segments {
        let (name, mut left) = (segment.name(), segment.bits());
        let style =
            style_of(segment.role(), segments.iter().position(|first| first.name() == name).unwrap_or(0));
        legend.push(format!("{style}{name}{style:#} {left}"));
        while left > 0 {
            if placed % BITS_IN_A_ROW == 0 {
                rows.push(Vec::new());
            }
            let count = left.min(BITS_IN_A_ROW - placed % BITS_IN_A_ROW);
            (left, placed) = (left - count, placed + count);
            let width = 2 * count as usize - 1;
            let text = if name.len() > width { format!("{}…", &name[..width - 1]) } else { name.into() };
            if let Some(row) = rows.last_mut() {
                row.push((width, format!("{style}{text:^width$}{style:#}")));
            }
        }
    }

    let (mut text, mut above) = (String::new(), Vec::new());
    for row in &rows {
        let walls = walls(row);
        let cells: String = row.iter().map(|(_, cell)| format!("{cell}│")).collect();
        text += &format!("  {}\n  │{cells}\n", rule(&above, &walls));
        above = walls;
    }
    text + &format!("  {}\n", rule(&above, &[])) + &labelled("bits", FAINT, legend.join(", "))
}

/// The columns of a row's upright lines.
fn walls(row: &[(usize, String)]) -> Vec<usize> {
    row.iter().fold(vec![0], |mut walls, (width, _)| {
        walls.push(walls[walls.len() - 1] + width + 1);
        walls
    })
}

/// The line between two rows, which meets the walls of both.
fn rule(above: &[usize], below: &[usize]) -> String {
    let end = above.iter().chain(below).copied().max().unwrap_or(0);
    let joint = |column: usize| {
        let [first, middle, last] = match (above.contains(&column), below.contains(&column)) {
            (true, true) => ['├', '┼', '┤'],
            (true, false) => ['└', '┴', '┘'],
            (false, true) => ['┌', '┬', '┐'],
            (false, false) => ['─'; 3],
        };
        match column {
            0 => first,
            _ if column == end => last,
            _ => middle,
        }
    };
    (0..=end).map(joint).collect()
}
