//! MCX's older text input, `.inp`: a record on each line, and whatever follows it is a comment.

use serde_json_lenient::{Value, json};

use super::array::to_json;
use crate::{Error, Result};

/// Whether the text starts with a number, as the photon count, where JSON has a brace.
pub fn is_inp(text: &str) -> bool {
    records(text).next().is_some_and(|(_, line)| line.starts_with(|c: char| c.is_ascii_digit()))
}

/// Each line that holds more than a comment, with its number.
fn records(text: &str) -> impl Iterator<Item = (usize, &str)> {
    let lines = if text.contains('\n') { text.split('\n') } else { text.split('\r') };
    let lines = lines.map(|line| line.split('#').next().unwrap_or(line).trim());
    (1..).zip(lines).filter(|(_, line)| !line.is_empty())
}

/// The same settings as JSON. Errors call the text `name`.
pub fn parse(text: &str, name: &str) -> Result<Value> {
    let mut lines = Lines { rest: records(text).collect::<Vec<_>>().into_iter(), name };
    let photons = lines.numbers("the photon count", 1, 1)?[0];
    let seed = lines.numbers("the seed", 1, 1)?[0];
    let position = lines.numbers("the source's x, y and z", 3, 4)?;
    let direction = lines.numbers("the direction's x, y and z", 3, 4)?;
    let times = lines.numbers("T0, T1 and Dt", 3, 3)?;
    let volume = lines.word("the volume file")?;
    let mut axis = || lines.numbers("a voxel's edge and the voxel count", 2, 4);
    let axes = [axis()?, axis()?, axis()?];

    let mut media = vec![json!([0, 0, 1, 1])];
    for _ in 0..lines.counted("the number of media", 1)?.0 {
        let medium = lines.numbers("mus, g, mua and n", 4, 4)?;
        media.push(json!([medium[2], medium[0], medium[1], medium[3]]));
    }
    let (count, usual_radius) = lines.counted("the number of detectors, and their radius", 2)?;
    let mut detectors = Vec::new();
    for _ in 0..count {
        let at = lines.numbers("a detector's x, y and z", 3, 4)?;
        detectors.push(json!({"Pos": at[..3], "R": at.get(3).copied().or(usual_radius)}));
    }

    let direction: Vec<_> = direction.into_iter().map(to_json).collect();
    let mut source = json!({"Pos": position[..3], "Dir": direction});
    // A DOS editor may end the file with Ctrl-Z.
    let goes_on =
        |lines: &Lines| lines.rest.as_slice().first().is_some_and(|(_, line)| *line != "\x1a");
    if goes_on(&lines) {
        source["Type"] = lines.word("the source type")?.into();
    }
    for key in ["Param1", "Param2"] {
        if goes_on(&lines) {
            source[key] = lines.numbers(&format!("the four numbers of {key}"), 4, 4)?.into();
        }
    }
    let has_image =
        source["Type"].as_str().is_some_and(|it| it.to_lowercase().starts_with("pattern"));
    if has_image {
        source["Pattern"] = json!({"Data": lines.word("the pattern's file")?});
    }
    let [steps, dims] = [0, 1].map(|column| axes.each_ref().map(|axis| axis[column]));
    Ok(json!({
        "Session": {"Photons": photons, "RNGSeed": seed},
        "Forward": {"T0": times[0], "T1": times[1], "Dt": times[2]},
        "Domain": {
            "VolumeFile": volume, "Dim": dims, "Step": steps, "Media": media,
            "OriginType": position.get(3).unwrap_or(&0.0),
        },
        "Optode": {"Source": source, "Detector": detectors},
    }))
}

struct Lines<'a> {
    rest: std::vec::IntoIter<(usize, &'a str)>,
    name: &'a str,
}

impl<'a> Lines<'a> {
    /// What `read` makes of the next record, which should be `what`.
    fn next<T>(&mut self, what: &str, read: impl FnOnce(&'a str) -> Option<T>) -> Result<T> {
        let ended = || Error::invalid(self.name, format!("ends before {what}"));
        let (number, line) = self.rest.next().ok_or_else(ended)?;
        read(line).ok_or_else(|| {
            let problem = format!("expected {what}, found {:?}", format!("{line:.60}"));
            Error::invalid(format!("{}, line {number}", self.name), problem)
        })
    }

    fn numbers(&mut self, what: &str, least: usize, most: usize) -> Result<Vec<f64>> {
        self.next(what, |line| numbers(line, most).filter(|numbers| numbers.len() >= least))
    }

    /// A count, and the number after it.
    fn counted(&mut self, what: &str, most: usize) -> Result<(u64, Option<f64>)> {
        self.next(what, |line| {
            let numbers = numbers(line, most)?;
            Some((super::node::whole(*numbers.first()?)?, numbers.get(1).copied()))
        })
    }

    /// A word, or a name in quotes.
    fn word(&mut self, what: &str) -> Result<&'a str> {
        self.next(what, |line| match line.strip_prefix('"') {
            Some(quoted) => quoted.split('"').next(),
            None => line.split_whitespace().next(),
        })
    }
}

/// The numbers that a line starts with. A word that only starts like one, such as `0,5`, is a slip
/// and no comment.
fn numbers(line: &str, most: usize) -> Option<Vec<f64>> {
    let starts_number = |word: &&str| {
        let digits = word.trim_start_matches(['+', '-', '−', '.']);
        digits.starts_with(|c: char| c.is_ascii_digit()) || word.parse::<f64>().is_ok()
    };
    line.split_whitespace().take(most).take_while(starts_number).map(|it| it.parse().ok()).collect()
}
