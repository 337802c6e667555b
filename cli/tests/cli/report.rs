//! `report`, in each format.

use crate::{finish, folder_with, line_of, program, run_in};
use serde_json::{Value, json};
use std::process::Command;

const SOURCE: &str = "
#[kernel(block = 128)]
fn mixed(scale: f32, x: &[u32], y: &mut [u32], out: &mut f32) {
    #[shared] let mut tile: [u32; 12000];
    let base = block_idx().x * 4096; // </p><script>document.title = 'broken'</script> &amp;
    let wave = base + wave::index() * 64;
    let t = thread_idx().x;
    let mut own = [1u32; 64];
    own[t % 64] = x[wave + t];
    tile[t] = own[y.len() % 64];
    sync_threads();
    let Some(slot) = y.get(t) else { return };
    let either = if t % 2 == 0 { &tile[127 - t] } else { slot };
    *out = *either as f32 + scale * scale;
}

#[kernel]
fn plain(out: &mut u32) { *out = 1 }
";

fn report(words: &str, path: &str) -> String {
    let folder = folder_with(&[("k.rs", SOURCE)]);
    finish(program(&folder, &format!("report k.rs {words}")).env("PATH", path)).unwrap()
}

fn at(mark: &str) -> Value {
    json!({"file": "k.rs", "line": line_of(SOURCE, mark)})
}

#[test]
fn json_has_the_figures_and_their_lines() {
    let json: Value = serde_json::from_str(&report("--format json", "")).unwrap();
    let [mixed, plain] = [0, 1].map(|i| json["kernels"][i]["binaries"].as_array().unwrap());
    let targets: Vec<_> = mixed.iter().map(|binary| &binary["target"]).collect();
    assert_eq!(targets, ["sm_75", "gfx1100", "gfx942", "gfx1201"]);
    for (mixed, plain) in mixed.iter().zip(plain) {
        assert_eq!(mixed["shared_bytes"], 48000);
        assert_eq!(mixed["bounds_checks"], json!([at("x[wave + t]")]));
        assert_eq!(mixed["flat_accesses"], json!([at("*either")]));
        assert_eq!(
            [&plain["bounds_checks"], &plain["flat_accesses"]],
            [&json!([]); 2]
        );
        assert_eq!(plain["resident_waves"], plain["most_waves"]);
    }
    assert!(mixed[0]["registers"].is_null());
    let rdna = &mixed[1];
    // Two blocks' shared memory fit, and each block has four waves.
    assert_eq!(
        [
            &rdna["resident_waves"],
            &rdna["local_bytes"],
            &rdna["spill_bytes"]
        ],
        [8, 256, 0]
    );
    assert!(rdna["registers"].as_u64().unwrap() > plain[1]["registers"].as_u64().unwrap());
    let mut unscalarised = rdna["unscalarised"].as_array().unwrap().iter();
    assert!(
        unscalarised
            .any(|entry| entry["at"] == at("scale * scale") && entry["instruction"] == "v_mul_f32")
    );
}

#[test]
fn the_table_covers_what_compiles() {
    let table = report("-k mixed -t gfx942,ptx", "");
    let check = format!(
        "k.rs:{}: a bounds check (sm_75, gfx942)",
        line_of(SOURCE, "x[wave + t]")
    );
    assert!(
        table.starts_with("mixed, in blocks of 128\n  target   registers"),
        "{table}"
    );
    assert!(table.contains(&check) && !table.contains("plain") && !table.contains("gfx1100"));

    let folder = folder_with(&[("k.rs", "#[kernel] fn a() { b() } #[kernel] fn c() {}")]);
    let output = program(&folder, "report k.rs -t gfx942").output().unwrap();
    assert!(!output.status.success() && output.stdout.starts_with(b"c, in blocks"));
}

#[test]
#[cfg(unix)]
fn a_files_name_stays_text() {
    let name = "<b>&amp;%22\".rs";
    let folder = folder_with(&[(name, SOURCE)]);
    let run = |format| {
        run_in(
            &folder,
            &format!("report {name} -k mixed -t ptx --format {format}"),
        )
    };
    let page = run("html").unwrap();
    assert!(page.contains("<h3>&lt;b&gt;&amp;amp;%22\".rs</h3>") && !page.contains("<b>"));
    let json: Value = serde_json::from_str(&run("json").unwrap()).unwrap();
    assert_eq!(
        json["kernels"][0]["binaries"][0]["bounds_checks"][0]["file"],
        name
    );
}

#[test]
#[ignore = "needs the vendor tools"]
fn ptxas_gives_the_figures_of_ptx() {
    let text = report(
        "-k mixed -t ptx --format json",
        &std::env::var("PATH").unwrap(),
    );
    let binary = &serde_json::from_str::<Value>(&text).unwrap()["kernels"][0]["binaries"][0];
    assert!((8..64).contains(&binary["registers"].as_u64().unwrap()));
    assert_eq!(
        [&binary["resident_waves"], &binary["local_bytes"]],
        [16, 256]
    );
}

/// Acts as a reader would, and leaves what it saw as the page's text.
const READER: &str = r#"<script>
    const line = (text) => [...document.querySelectorAll(".source p")].find((p) => p.textContent.includes(text));
    const chosen = (pane) => [...document.querySelectorAll(pane + " .chosen")].filter((p) => p.offsetHeight);
    const text = (rows) => rows.map((p) => p.textContent).join("\n");
    const seen = { title: document.title, comment: line("let base").textContent };
    seen.colours = ["let base", "let wave", "let t =", "fn mixed"].map((t) => getComputedStyle(line(t)).backgroundColor);
    seen.key = [...document.querySelectorAll(".key span")].map((s) => getComputedStyle(s).backgroundColor);
    line("sync_threads").click();
    seen.ptx = text(chosen(".code"));
    const select = document.querySelector("select");
    select.value = "gfx942";
    select.dispatchEvent(new Event("change"));
    seen.amd = text(chosen(".code"));
    const [row, pane] = [chosen(".code")[0], chosen(".code")[0].parentElement].map((e) => e.getBoundingClientRect());
    seen.inView = pane.top <= row.top && row.bottom <= pane.bottom;
    [...document.querySelectorAll(".code p")].find((p) => p.offsetHeight && p.textContent.includes("flat_load")).click();
    seen.back = text(chosen(".source"));
    seen.fetched = performance.getEntriesByType("resource").length;
    document.body.textContent = "SEEN" + encodeURIComponent(JSON.stringify(seen)) + "SEEN";
</script>"#;

#[test]
#[ignore = "needs Chromium"]
fn the_page_works_in_a_browser() {
    let folder = folder_with(&[("k.rs", SOURCE)]);
    let page = run_in(&folder, "report k.rs --format html -t ptx,gfx942").unwrap();
    let path = folder.path().join("report.html");
    std::fs::write(&path, page + READER).unwrap();
    let flags = "--headless --disable-gpu --no-first-run --disable-background-networking \
                 --disable-component-update --disable-sync --user-data-dir=profile --dump-dom";
    let mut chromium = Command::new("chromium");
    chromium
        .args(flags.split(' '))
        .arg(&path)
        .current_dir(&folder);
    // Its sandbox refuses to run as root.
    #[cfg(unix)]
    if std::os::unix::fs::MetadataExt::uid(&path.metadata().unwrap()) == 0 {
        chromium.arg("--no-sandbox");
    }
    let dom = finish(&mut chromium).unwrap();
    let seen = percent_encoding::percent_decode_str(dom.split("SEEN").nth(1).unwrap());
    let seen: Value = serde_json::from_str(&seen.decode_utf8_lossy()).expect(&dom);
    let text = |key: &str| seen[key].as_str().unwrap();
    assert_eq!(text("title"), "isowave report");
    assert!(text("comment").ends_with("'broken'</script> &amp;"));
    let [colours, key] = ["colours", "key"].map(|key| seen[key].as_array().unwrap());
    assert!(
        colours[..3] == key[..] && key[0] != key[1] && key[1] != key[2],
        "{seen}"
    );
    assert_eq!(text("ptx").trim(), "bar.sync 0;");
    assert!(text("amd").contains("s_barrier") && !text("amd").contains("bar.sync"));
    assert!(text("back").contains("*either"), "{seen}");
    assert_eq!(
        (&seen["inView"], &seen["fetched"]),
        (&json!(true), &json!(0))
    );
}
