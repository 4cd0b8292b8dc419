#[path = "../text.rs"]
mod text;
use pulldown_cmark::{Options, Parser, html};

fn main() {
    let mut page = String::new();
    for (i, line) in text::make_text(1 << 20).lines().enumerate() {
        let (first, rest) = line.split_once(' ').unwrap_or((line, "x"));
        page += &match i % 16 {
            0 => format!("\n## {line}\n\n"),
            1 | 2 => format!("*{first}* and **{rest}** &amp; `{first}`\n"),
            3 => format!("[{first}](/{first} \"{rest}\") <b>\"{first}\"</b>\n\n"),
            4..=6 => format!("- {first}\n  1. ~~{rest}~~\n"),
            7 => format!("\n> {line}[^{first}]\n\n[^{first}]: {rest}\n\n"),
            8 => format!("| {first} | b |\n|---|--:|\n| {rest} | {i} |\n\n"),
            9 => format!("```{first}\n{rest} < {i}\n```\n"),
            _ => format!("{line}\n"),
        };
    }
    for round in 0..80 {
        let mut out = String::new();
        html::push_html(&mut out, Parser::new_ext(&page, if round % 2 == 0 { Options::all() } else { Options::empty() }));
        println!("{} {}", out.len(), &out[out.len() - 40..].escape_debug());
    }
}
