//! A page of text, charts and tables: one HTML file with no script, that fetches nothing.

use std::fmt::Write;

use crate::markup::escape;
use crate::{Chart, Flow, Scatter, Table, data, figures};

/// Built from top to bottom. Everything given to it is text, never markup.
pub struct Page {
    title: String,
    body: String,
}

impl Page {
    pub fn new(title: &str) -> Self {
        Self {
            title: escape(title),
            body: String::new(),
        }
    }

    pub fn heading(&mut self, text: &str) {
        self.element("h2", text);
    }

    pub fn paragraph(&mut self, text: &str) {
        self.element("p", text);
    }

    /// Text whose lines and spaces matter.
    pub fn listing(&mut self, text: &str) {
        self.element("pre", text);
    }

    /// A chart, with its figures beneath it as a table and as CSV to save.
    pub fn chart(&mut self, chart: &Chart, caption: &str) {
        let mut columns: Vec<(String, Vec<Option<f64>>)> = Vec::new();
        for (index, series) in chart.series.iter().enumerate() {
            columns.push((series.name.clone(), series.values.clone()));
            let mut published = vec![None; series.values.len()];
            for mark in chart.published.iter().filter(|mark| mark.series == index) {
                published[mark.category] = Some(mark.value);
            }
            if published.iter().any(Option::is_some) {
                columns.push((format!("{}, published", series.name), published));
            }
        }
        let labels = (chart.x_label.as_str(), &chart.categories[..]);
        self.figure(&chart.svg(), caption, &chart.y_label, labels, &columns);
    }

    /// As [`chart`](Self::chart), with a row of figures for each point.
    pub fn scatter(&mut self, chart: &Scatter, caption: &str) {
        let spots =
            || (chart.series.iter()).flat_map(|(name, spots)| spots.iter().map(move |s| (name, s)));
        let names = Vec::from_iter(spots().map(|(series, spot)| spot.name(series)));
        let (x, y) = spots()
            .map(|(_, spot)| (Some(spot.x), Some(spot.y)))
            .unzip();
        let columns = [(chart.x_label.clone(), x), (chart.y_label.clone(), y)];
        self.figure(
            &chart.svg(),
            caption,
            &chart.y_label,
            ("point", &names),
            &columns,
        );
    }

    pub fn flow(&mut self, flow: &Flow) {
        let _ = writeln!(self.body, "<figure>\n{}</figure>", flow.svg());
    }

    /// Links the chart added last to its own file, at a path from the page.
    pub fn saved_as(&mut self, path: &str) {
        let link: String = path.bytes().map(percent_encoded).collect();
        let link = format!(" <a href=\"{}\">SVG</a>", link.replace("%2F", "/"));
        if let Some(end) = self.body.rfind("</figcaption>") {
            self.body.insert_str(end, &link);
        }
    }

    fn figure(
        &mut self,
        svg: &str,
        caption: &str,
        quantity: &str,
        (heading, labels): (&str, &[String]),
        columns: &[(String, Vec<Option<f64>>)],
    ) {
        let rows: Vec<usize> = (0..labels.len()).collect();
        let mut table = Table::new(&rows).text(heading, |&row| &labels[row]);
        for (name, values) in columns {
            table = table.figure(name, |&row| figures::or_dash(values[row], figures::rounded));
        }
        let csv = data::labelled_csv((heading, labels), columns);
        let link: String = csv.bytes().map(percent_encoded).collect();
        let _ = writeln!(
            self.body,
            "<figure>\n{svg}<figcaption>{}</figcaption>\n<details><summary>Data: {}</summary>\n{}\
             <a download=\"chart.csv\" href=\"data:text/csv;charset=utf-8,{link}\">Save as CSV</a>\
             </details></figure>",
            escape(caption),
            escape(quantity),
            table.html(),
        );
    }

    pub fn table<R>(&mut self, table: &Table<'_, R>) {
        self.body += &table.html();
    }

    /// A long table, hidden until `summary` is clicked.
    pub fn folded_table<R>(&mut self, summary: &str, table: &Table<'_, R>) {
        let (summary, table) = (escape(summary), table.html());
        let _ = writeln!(
            self.body,
            "<details><summary>{summary}</summary>\n{table}</details>"
        );
    }

    /// All of `other` but its title.
    pub fn append(&mut self, other: &Page) {
        self.body += &other.body;
    }

    /// A list of links, and then each of `parts` under its title, with its headings a level down.
    pub fn parts(&mut self, parts: &[Page]) {
        self.body += "<nav><ol>\n";
        for (number, Page { title, .. }) in (1..).zip(parts) {
            let _ = writeln!(self.body, "<li><a href=\"#part-{number}\">{title}</a></li>");
        }
        self.body += "</ol></nav>\n";
        for (number, Page { title, body }) in (1..).zip(parts) {
            let body = body.replace("<h2>", "<h3>").replace("</h2>", "</h3>");
            let _ = write!(self.body, "<h2 id=\"part-{number}\">{title}</h2>\n{body}");
        }
    }

    pub fn html(&self) -> String {
        let Self { title, body } = self;
        format!(
            "<!doctype html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n\
             <meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n\
             <meta http-equiv=\"Content-Security-Policy\" \
             content=\"default-src 'none'; style-src 'unsafe-inline'\">\n\
             <title>{title}</title>\n<style>\n{}</style>\n</head>\n<body>\n<h1>{title}</h1>\n\
             {body}</body>\n</html>\n",
            include_str!("page.css")
        )
    }

    fn element(&mut self, tag: &str, text: &str) {
        let _ = writeln!(self.body, "<{tag}>{}</{tag}>", escape(text));
    }
}

fn percent_encoded(byte: u8) -> String {
    match byte {
        b'0'..=b'9' | b'A'..=b'Z' | b'a'..=b'z' | b',' | b'.' | b'-' => char::from(byte).into(),
        _ => format!("%{byte:02X}"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Style;

    #[test]
    fn parts_are_linked_and_their_headings_sink() {
        let (mut whole, mut part) = (Page::new("whole"), Page::new("a & b"));
        part.heading("<h2>");
        whole.parts(&[Page::new("first"), part]);
        let html = whole.html();
        assert!(html.contains("<a href=\"#part-2\">a &amp; b</a>"), "{html}");
        assert!(html.contains("<h2 id=\"part-2\">a &amp; b</h2>\n<h3>&lt;h2&gt;</h3>"));
    }

    #[test]
    fn names_stay_text_wherever_they_go() {
        let name = "=\"><b>&";
        let mut page = Page::new(name);
        page.heading(name);
        page.paragraph(name);
        page.listing(name);
        page.folded_table(name, &Table::new(&[0]).text(name, |_| name).notes([name]));
        let chart = Chart::new(Style::Bars, name, (name, [name]), name).series(name, [1.5]);
        page.chart(&chart.published(name, 2.0), name);
        let html = page.html();
        assert!(!html.contains("<b>") && !html.contains("=\"><"), "{html}");
        assert!(html.contains("<h1>=&quot;&gt;&lt;b&gt;&amp;</h1>"));
        // The CSV's last line: the name behind an apostrophe, our figure, and the published one.
        assert!(html.contains("%0A%22%27%3D%22%22%3E%3Cb%3E%26%22,1.5,2%0A"));
    }
}
