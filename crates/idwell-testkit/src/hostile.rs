//! Seeded tables whose cells look like whatever a table's reader must tell a row from.

const SCRAPS: [&str; 41] = [
    "a",
    "PAID",
    "VOID",
    "id",
    "ID",
    "key",
    "7",
    "2024-01-01",
    "175928847299117063",
    ",",
    ";",
    "|",
    " | ",
    "\"",
    "\"\"",
    "'",
    " ",
    "\\",
    "\\.",
    "\\N",
    "NULL",
    "(2 rows)",
    "2 rows in set",
    "---",
    "+-----+",
    "-[ RECORD 2 ]-",
    "*************************** 2. row ***************************",
    "  id: 7",
    "```",
    "#",
    "{\"",
    "]",
    "é",
    "가",
    "│",
    "+",
    "NaN",
    ".",
    "❤️",
    "👨‍👩‍👧",
    "COPY t (id) FROM stdin;",
];
const BREAKS: [&str; 4] = ["\n", "\n", "\r\n", "\t"];

/// A row, with an ID between two cells of hostile text.
#[derive(Clone, Debug)]
pub struct HostileRow {
    /// The cell before the ID. It is never empty.
    pub key: String,
    /// A serial number, which no reader takes for an ID by its looks.
    pub id: u64,
    /// The cell after the ID.
    pub note: String,
}

/// One to eight rows. With `has_breaks`, cells may hold tabs and line ends.
pub fn rows(seed: u64, has_breaks: bool) -> Vec<HostileRow> {
    let mut state = seed;
    let mut below = move |limit: usize| {
        state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (state >> 33) as usize % limit
    };
    let count = 1 + below(8) as u64;
    let mut cell = |least: usize| -> String {
        let length = least + below(4);
        let scrap =
            |_| if has_breaks && below(4) == 0 { BREAKS[below(4)] } else { SCRAPS[below(SCRAPS.len())] };
        (0..length).map(scrap).collect()
    };
    (1001..1001 + count).map(|id| HostileRow { key: cell(1), id, note: cell(0) }).collect()
}
