//! The source's folders are layers, and each uses only those below it.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

/// From the lowest up.
const LAYERS: [&str; 5] = ["base", "sys", "formats", "generators", "tools"];

fn source() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("src")
}

fn files_in(folder: &Path) -> Vec<PathBuf> {
    let paths = folder.read_dir().unwrap().map(|entry| entry.unwrap().path());
    paths.flat_map(|path| if path.is_dir() { files_in(&path) } else { vec![path] }).collect()
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric() && c != '_').filter(|word| !word.is_empty())
}

/// The layer of each name that can follow `crate::`: the layers' own, and those that the root exports.
fn homes() -> BTreeMap<String, usize> {
    let root = std::fs::read_to_string(source().join("lib.rs")).unwrap();
    let mut homes: BTreeMap<_, _> =
        LAYERS.iter().enumerate().map(|(height, &name)| (name.into(), height)).collect();
    for export in root.split("pub use crate::").skip(1) {
        let path = export.split_once(';').unwrap().0;
        let height = homes[path.split_once("::").unwrap().0];
        homes.extend(words(path.rsplit_once("::").unwrap().1).map(|name| (name.into(), height)));
    }
    homes
}

/// The names that follow `crate::` outside comments.
fn names_used(file: &Path) -> Vec<String> {
    let text = std::fs::read_to_string(file).unwrap();
    let code: String = text.lines().filter(|line| !line.trim_start().starts_with("//")).collect();
    let names = code.split("crate::").skip(1).flat_map(|rest| match rest.strip_prefix('{') {
        Some(list) => words(list.split_once('}').unwrap().0).collect(),
        None => words(rest).take(1).collect::<Vec<_>>(),
    });
    names.map(String::from).collect()
}

#[test]
fn no_layer_uses_one_above_it() {
    let (homes, mut faults) = (homes(), Vec::new());
    assert_eq!((homes["Error"], homes["Reading"], homes["inspect"]), (0, 2, 4));
    for (height, layer) in LAYERS.iter().enumerate() {
        for file in files_in(&source().join(layer)) {
            let upward = names_used(&file)
                .into_iter()
                .filter(|name| homes.get(name).is_some_and(|&home| home > height));
            faults.extend(upward.map(|name| format!("{} uses {name}", file.display())));
        }
    }
    assert_eq!(faults, [""; 0]);
}
