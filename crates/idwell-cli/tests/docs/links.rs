//! Links between the pages, and to files.

use std::path::Path;

use crate::page::{self, Page};

#[test]
fn every_relative_link_and_anchor_resolves() {
    let mut broken = Vec::new();
    for page in page::all() {
        for link in page.links.iter().filter(|link| !link.contains("://")) {
            let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
            let here = Path::new(&page.name);
            let target = if file.is_empty() { here.to_owned() } else { here.parent().unwrap().join(file) };
            let has_anchor =
                || Page::read(target.to_str().unwrap()).anchors.iter().any(|name| name == anchor);
            if !(page::root().join(&target).exists() && (anchor.is_empty() || has_anchor())) {
                broken.push(format!("{}: {link}", page.name));
            }
        }
    }
    assert!(broken.is_empty(), "{broken:#?}");
}

#[test]
fn the_index_links_to_every_page() {
    let mut names: Vec<_> = page::all().into_iter().map(|page| page.name).collect();
    let links = Page::read("docs/README.md").links;
    names.retain(|name| {
        let link = name.strip_prefix("docs/").map_or_else(|| format!("../{name}"), String::from);
        !links.contains(&link)
    });
    assert_eq!(names, ["docs/README.md"]);
}
