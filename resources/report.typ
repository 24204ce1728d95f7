// The report's look. Its content is data, from reporting/pages.py, so nothing a user wrote is read as markup.
#let report = json("report.json")
#let grey = luma(85)
#let rule = 0.4pt + luma(190)
#let tones = (submit: rgb("#00664b"), marginal: rgb("#8a5a00"), unsuitable: rgb("#a32a00"))

// A word too long for its column may break anywhere.
#let long-word = regex("[\p{Latin}\p{Cyrillic}\p{Greek}\d_.,=+\\\\]{40,}")
#let plain(words) = {
  if not words.contains(long-word) { return words }
  show long-word: word => word.text.clusters().map(box).join()
  words
}
#let picture(file, width, height) = image(file, width: width, height: height, fit: "contain")
#let styles = (
  body: plain,
  strong: words => strong(plain(words)),
  label: words => text(fill: grey, plain(words)),
  caption: words => text(size: 8pt, fill: grey, plain(words)),
  hash: words => text(font: "DejaVu Sans Mono", size: 7.5pt, words),
  ..for (grade, tone) in tones { ((grade): words => text(fill: tone, weight: "bold", words)) },
  ..for (grade, tone) in tones { (("small-" + grade): words => text(size: 6.5pt, fill: tone, weight: "bold", words)) },
)
#let line-of(part) = if "file" in part {
  picture(part.file, part.width_mm * 1mm, part.height_mm * 1mm)
} else {
  text(dir: if part.right_to_left { rtl } else { ltr }, styles.at(part.style)(part.text))
}
#let cell(parts) = align(left, stack(spacing: 4.4pt, ..parts.map(line-of)))

#let show-block(item) = {
  let kind = item.kind
  if kind == "text" {
    set text(dir: if item.part.right_to_left { rtl } else { ltr })
    block(width: 100%, sticky: item.sticky, par(line-of(item.part)))
  } else if kind == "heading" {
    heading(level: item.level, plain(item.text))
  } else if kind == "table" {
    set text(size: 8pt)
    table(
      columns: item.widths.map(width => if width == 0 { 1fr } else { width * 1mm }),
      stroke: (_, _) => if item.ruled { (bottom: rule) },
      inset: (left: 0pt, right: 5pt, y: 3pt),
      ..if item.header != () { (table.header(..item.header.map(styles.label)),) },
      ..item.cells.map(parts => table.cell(breakable: parts.map(part => part.at("text", default: "").replace("\n", " " * 60).len() + 60).sum(default: 0) > 700, cell(parts))),
    )
  } else if kind == "pictures" {
    block(sticky: true, stack(dir: ltr, spacing: 3mm, ..item.parts.map(line-of)))
  } else if kind == "together" {
    block(above: 1.7em, breakable: item.long, item.blocks.map(show-block).join())
  } else if kind == "signatures" {
    let field(label, value) = block(below: 2mm, stack(
      spacing: 3pt,
      block(width: 100%, stroke: (bottom: 0.5pt), inset: (top: 7mm, bottom: 3pt), plain(value + " ")),
      styles.at("caption")(label),
    ))
    block(breakable: false, grid(
      columns: item.signers.map(_ => 1fr),
      column-gutter: 12mm,
      ..item.signers.map(((role, name)) => strong(role) + field("Name", name) + field("Signature", "") + field("Date", "")),
    ))
  } else if kind == "page" {
    pagebreak(weak: true)
  }
}

#set document(title: report.title)
#set text(font: "DejaVu Sans", size: 9pt, lang: "en", hyphenate: false, ligatures: false)
#set par(leading: 0.55em, spacing: 0.95em)
#set page(
  paper: report.paper,
  margin: (x: 19mm, top: 22mm, bottom: 20mm),
  header: text(size: 7.5pt, fill: grey, grid(
    columns: (1fr, 1fr),
    column-gutter: 5mm,
    align: (left + bottom, right + bottom),
    context if here().page() > 1 { plain(report.lab) }, plain(report.case),
  )),
  footer: context text(size: 6.5pt, fill: grey, {
    report.footer
    h(1fr)
    "Page " + counter(page).display("1 of 1", both: true)
  }),
  foreground: if report.draft { rotate(-50deg, text(size: 110pt, fill: luma(0).transparentize(90%), "DRAFT")) },
)
#show heading.where(level: 1): set text(size: 12.5pt)
#show heading.where(level: 2): set text(size: 10.5pt)
#show heading.where(level: 3): set text(size: 9pt)
#show heading: set block(above: 1.25em, below: 0.7em)

#grid(
  columns: (1fr, auto),
  align: horizon,
  stack(spacing: 7pt, text(size: 17pt, weight: "bold", report.heading), text(size: 11pt, plain(report.lab))),
  if report.logo != none { line-of(report.logo) },
)
#for item in report.blocks { show-block(item) }
