//! GPT-2's byte-pair encoding, from `vocab.json` and `merges.txt`.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use anyhow::{Context, Result, ensure};
use unicode_properties::{GeneralCategoryGroup, UnicodeGeneralCategory};

/// For two neighbouring tokens, how soon they are merged and into which token.
type Merges = HashMap<(u32, u32), (usize, u32)>;

pub struct Tokenizer {
    /// The token for each byte.
    singles: Vec<u32>,
    merges: Merges,
    /// The bytes of each token.
    texts: Vec<Vec<u8>>,
}

/// The character that stands for each byte in the files.
pub fn alphabet() -> Vec<char> {
    let mut spare = '\u{100}'..;
    let letters = (0..=255u8).filter_map(|byte| match byte {
        33..=126 | 161..=172 | 174.. => Some(char::from(byte)),
        _ => spare.next(),
    });
    letters.collect()
}

#[derive(Clone, Copy, PartialEq)]
enum Class {
    Space,
    Letter,
    Number,
    Other,
}

fn class(character: char) -> Class {
    match character.general_category_group() {
        _ if character.is_whitespace() => Class::Space,
        GeneralCategoryGroup::Letter => Class::Letter,
        GeneralCategoryGroup::Number => Class::Number,
        _ => Class::Other,
    }
}

/// The first word of `text`, if any. No token spans two words.
pub fn first_word(text: &str) -> Option<&str> {
    let endings = ["'s", "'t", "'re", "'ve", "'m", "'ll", "'d"];
    if let Some(ending) = endings.into_iter().find(|&ending| text.starts_with(ending)) {
        return Some(ending);
    }
    let body = text.strip_prefix(' ').filter(|body| !body.is_empty());
    let body = body.unwrap_or(text);
    let kind = class(body.chars().next()?);
    let rest = body.trim_start_matches(|character| class(character) == kind);
    let word = &text[..text.len() - rest.len()];
    // A run of spaces leaves its last one for what follows.
    let (last, _) = word.char_indices().next_back()?;
    let leaves = kind == Class::Space && !rest.is_empty() && last > 0;
    Some(if leaves { &word[..last] } else { word })
}

fn parse_merges(text: &str, ids: &HashMap<String, u32>) -> Result<Merges> {
    let mut merges = Merges::new();
    for (line, number) in text.lines().zip(1..) {
        if line.trim().is_empty() || line.starts_with("#version") {
            continue;
        }
        let parse = || {
            let (left, right) = line.trim().split_once([' ', '\t'])?;
            let right = right.trim_start();
            let merged = *ids.get(&format!("{left}{right}"))?;
            Some(((*ids.get(left)?, *ids.get(right)?), merged))
        };
        let (pair, merged) =
            parse().with_context(|| format!("line {number} is not a merge of two known tokens"))?;
        merges.entry(pair).or_insert((number, merged));
    }
    // Only single bytes, and markers such as `<|endoftext|>`, come of no merge.
    let made: HashSet<u32> = merges.values().map(|&(_, merged)| merged).collect();
    let unmade = ids.iter().filter(|(text, id)| {
        let marker = text.starts_with('<') && text.ends_with('>');
        !made.contains(id) && !marker && text.chars().count() > 1
    });
    let unmade = unmade.count();
    ensure!(
        unmade == 0,
        "it is cut short: no line makes {unmade} of the tokens"
    );
    Ok(merges)
}

impl Tokenizer {
    /// Reads one whose tokens are all below `vocabulary`.
    pub fn read(folder: &Path, vocabulary: usize) -> Result<Self> {
        let path = folder.join("vocab.json");
        let read = || -> Result<_> {
            let ids = serde_json::from_str(&crate::read_text(&path)?)?;
            Ok((Self::without_merges(&ids, vocabulary)?, ids))
        };
        let (plain, ids) = read().with_context(|| format!("cannot use {}", path.display()))?;
        let path = folder.join("merges.txt");
        let merges = crate::read_text(&path).and_then(|text| parse_merges(&text, &ids));
        let merges = merges.with_context(|| format!("cannot use {}", path.display()))?;
        Ok(Self { merges, ..plain })
    }

    fn without_merges(ids: &HashMap<String, u32>, vocabulary: usize) -> Result<Self> {
        let bytes: HashMap<char, u8> = alphabet().into_iter().zip(0..=255).collect();
        let mut texts = vec![Vec::new(); vocabulary];
        for (text, &id) in ids {
            let place = texts.get_mut(id as usize);
            let place = place.with_context(|| format!("token {id} is past `vocab_size`"))?;
            let decoded: Option<_> = text.chars().map(|c| bytes.get(&c).copied()).collect();
            *place = decoded.with_context(|| format!("{text:?} does not stand for bytes"))?;
        }
        let singles = alphabet().into_iter().map(|letter| {
            let id = ids.get(&letter.to_string()).copied();
            id.with_context(|| format!("there is no token for {letter:?}"))
        });
        Ok(Self {
            singles: singles.collect::<Result<_>>()?,
            merges: Merges::new(),
            texts,
        })
    }

    /// The tokens of `text`, in which a marker such as `<|endoftext|>` is only text.
    pub fn encode(&self, mut text: &str) -> Vec<u32> {
        let mut all = Vec::new();
        while let Some(word) = first_word(text) {
            text = &text[word.len()..];
            let mut tokens: Vec<u32> = word.bytes().map(|b| self.singles[b as usize]).collect();
            while let Some(merged) = self.merge_soonest(&tokens) {
                tokens = merged;
            }
            all.extend(tokens);
        }
        all
    }

    /// `tokens` with the soonest of their pairs merged wherever it stands, if any pair merges.
    fn merge_soonest(&self, mut tokens: &[u32]) -> Option<Vec<u32>> {
        let pairs = tokens.windows(2);
        let known = pairs.filter_map(|pair| Some((self.merges.get(&(pair[0], pair[1]))?, pair)));
        let (&(_, merged), pair) = known.min()?;
        let mut result = Vec::new();
        while let Some((&first, others)) = tokens.split_first() {
            let rest = tokens.strip_prefix(pair);
            result.push(if rest.is_some() { merged } else { first });
            tokens = rest.unwrap_or(others);
        }
        Some(result)
    }

    /// A token's bytes, which may be part of a character.
    pub fn decode(&self, token: u32) -> &[u8] {
        &self.texts[token as usize]
    }
}
