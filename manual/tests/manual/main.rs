//! README.md and docs/, against the product.

#[path = "../../pages.rs"]
mod pages;
mod references;
mod snippets;

use pages::Page;

/// Fails with all that `find` says is wrong with any page, and on which lines.
fn assert_no_faults(find: impl Fn(&Page) -> Vec<(usize, String)>) {
    let mut report = String::new();
    for page in pages::pages() {
        for (line, fault) in find(&page) {
            report += &format!("{}:{line}: {fault}\n", page.path.display());
        }
    }
    assert!(report.is_empty(), "\n{report}");
}

/// The lines of a made-up page that `find` objects to.
fn faulty_lines(text: &str, find: impl Fn(&Page) -> Vec<(usize, String)>) -> Vec<usize> {
    let faults = find(&Page::new("docs/made-up.md".into(), text));
    faults.into_iter().map(|(line, _)| line).collect()
}
