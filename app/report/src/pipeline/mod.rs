//! A pipeline trace, as a page to explore and as a log for the Konata viewer.

mod kanata;

use std::io;
use std::ops::Range;

use serde::Serialize;

use crate::markup::escape;

/// An instruction of the program.
#[derive(Serialize)]
pub struct Code {
    pub address: String,
    pub text: String,
    /// `file:line`, and what that line says.
    pub place: String,
    pub source: String,
}

/// One execution of an instruction. Its cycles never decrease in the order of the fields.
pub struct Step {
    /// An index into [`Pipeline::code`].
    pub code: usize,
    pub fetch: u64,
    /// The earliest that it could have issued.
    pub dispatched: u64,
    pub issue: u64,
    pub complete: u64,
    pub commit: u64,
    /// The step whose result it had to wait for longest.
    pub waited_for: Option<usize>,
    pub critical: bool,
    /// Causes, with their cycles.
    pub stalls: Vec<(&'static str, u64)>,
}

pub struct Pipeline {
    pub code: Vec<Code>,
    /// In program order.
    pub steps: Vec<Step>,
    /// The first step's place in the run.
    pub first: usize,
    /// The instructions that the page opens on, by their places in the run.
    pub pass: Option<Range<usize>>,
    /// What those are, or why there are none.
    pub opening: String,
}

#[derive(Serialize)]
struct PageData<'a> {
    code: &'a [Code],
    causes: Vec<&'static str>,
    /// Laid out as `unpack` in `viewer.js` reads it. Differences keep the numbers short.
    steps: Vec<Vec<u64>>,
    first: usize,
    pass: &'a Option<Range<usize>>,
}

impl Pipeline {
    /// One file that fetches nothing. `report` is shown as it is, under the viewer.
    pub fn html(&self, title: &str, summary: &str, report: &str) -> io::Result<String> {
        let mut data = PageData {
            code: &self.code,
            causes: Vec::new(),
            steps: Vec::new(),
            first: self.first,
            pass: &self.pass,
        };
        let mut previous_fetch = 0;
        for (index, step) in self.steps.iter().enumerate() {
            let times = [
                previous_fetch,
                step.fetch,
                step.dispatched,
                step.issue,
                step.complete,
                step.commit,
            ];
            previous_fetch = step.fetch;
            let mut packed = vec![step.code as u64];
            packed.extend(times.windows(2).map(|pair| pair[1] - pair[0]));
            packed.extend([
                step.waited_for.map_or(0, |other| (index - other) as u64),
                step.critical.into(),
            ]);
            for &(cause, cycles) in &step.stalls {
                let known = data.causes.iter().position(|&known| known == cause);
                packed.extend([known.unwrap_or(data.causes.len()) as u64, cycles]);
                data.causes.extend(known.is_none().then_some(cause));
            }
            data.steps.push(packed);
        }
        Ok(format!(
            include_str!("viewer.html"),
            title = escape(title),
            summary = escape(summary),
            opening = escape(&self.opening),
            report = escape(report),
            style = include_str!("viewer.css"),
            // With no `<` in it, no name can end the element that holds it.
            data = serde_json::to_string(&data)?.replace('<', "\\u003c"),
            script = include_str!("viewer.js"),
        ))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn pipeline(text: &str) -> Pipeline {
        let code = Code {
            address: "0x10".into(),
            text: text.into(),
            place: "a:1".into(),
            source: text.into(),
        };
        let step = |fetch, issue, waited_for, stalls| Step {
            code: 0,
            fetch,
            dispatched: fetch + 2,
            issue,
            complete: issue + 2,
            commit: issue + 2,
            waited_for,
            critical: true,
            stalls,
        };
        Pipeline {
            code: vec![code],
            steps: vec![
                step(0, 2, None, vec![]),
                step(1, 4, Some(0), vec![("operand", 1)]),
            ],
            first: 0,
            pass: None,
            opening: text.into(),
        }
    }

    #[test]
    fn names_stay_text_in_the_page() {
        let name = "</script><b>{title}";
        let html = pipeline(name).html(name, name, name).unwrap();
        assert!(!html.contains("<b>"));
        assert_eq!(html.matches("</script>").count(), 2);
        assert!(html.contains(r#""steps":[[0,0,2,0,2,0,0,1],[0,1,2,1,2,0,1,1,0,1]]"#));
    }

    #[test]
    fn the_kanata_log_moves_forward_through_the_stages() {
        let expected = "Kanata 0004|C= 0|I 0 0 0|L 0 0 0x10:~a~b|L 0 1 a:1:~a~b|S 0 0 F|\
            C 1|I 1 1 0|L 1 0 0x10:~a~b|L 1 1 a:1:~a~b;~operand:~1|S 1 0 F|\
            C 1|E 0 0 F|S 0 0 X|C 1|E 1 0 F|S 1 0 Wait|\
            C 1|E 0 0 X|S 0 0 Cm|E 1 0 Wait|S 1 0 X|W 1 0 0|C 1|E 0 0 Cm|R 0 0 0|\
            C 1|E 1 0 X|S 1 0 Cm|C 1|E 1 0 Cm|R 1 1 0|";
        assert_eq!(
            pipeline("a\tb").kanata(),
            expected
                .replace(' ', "\t")
                .replace('|', "\n")
                .replace('~', " ")
        );
    }
}
