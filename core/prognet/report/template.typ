// Lays out the blocks of report.json. Every string stays a string: nothing here calls eval.
#let report = json("report.json")
#let sans = "DejaVu Sans"
#let (ink, muted, accent) = (rgb("#1b1f24"), rgb("#59626c"), rgb("#0b4a75"))
#let small = 8.3pt
#let tallest = 230mm

#set document(title: report.title)
#set text(font: ("Libertinus Serif", sans), size: 10pt, fill: ink, lang: "en", region: "gb", ligatures: false)
#set par(leading: 0.55em, spacing: 0.85em)
#set block(spacing: 4.8mm)
#set page(
  paper: "a4",
  margin: (x: 15mm, top: 14mm, bottom: 17mm),
  footer: context text(font: sans, size: 6.5pt, fill: muted)[
    #report.footer #h(1fr) #counter(page).display("1 of 1", both: true)
  ],
)
#show regex("\\b([Pq] [=<≤] [0-9.]*[0-9]|C-index)"): box
#show heading: set text(font: sans, fill: accent, weight: "bold")
#show heading.where(level: 1): set text(size: 12pt)
#show heading.where(level: 1): set block(above: 7mm, below: 3.5mm)
#show heading.where(level: 2): set text(size: 10pt)
#show heading.where(level: 2): set block(above: 5mm, below: 2.8mm)

#let caption(kind, words) = {
  counter(kind).step()
  set par(leading: 0.45em)
  text(size: small)[*#kind #context counter(kind).display().* #words]
}

#let picture(part) = block(breakable: false, width: 100%, {
  layout(room => {
    let tall = measure(image(part.file, width: room.width)).height > tallest
    align(center, if tall { image(part.file, height: tallest) } else { image(part.file, width: 100%) })
  })
  block(above: 1.2mm, inset: (x: 1.3mm), caption("Figure", part.caption))
})

#let ruled(part) = block(breakable: part.rows.len() > 24, width: 100%, inset: (x: 1.3mm), {
  if part.caption != "" { block(sticky: true, below: 1.8mm, caption("Table", part.caption)) }
  set text(size: if part.header.len() > 9 { 7pt } else { small })
  set par(leading: 0.42em)
  set block(above: 0mm)
  table(
    columns: part.shares.map(share => if share > 0 { share * 1fr } else { auto }),
    align: (x, y) => (if x < part.left { left } else { right }) + (if y == 0 { bottom } else { top }),
    inset: (x: if part.narrow or part.header.len() > 7 { 1.1mm } else { 2mm }, y: 1.05mm),
    stroke: none,
    fill: (_, y) => if calc.even(y) and y > 0 { rgb("#f2f4f6") },
    table.hline(stroke: 0.6pt),
    table.header(..part.header.map(strong), table.hline(stroke: 0.35pt)),
    ..part.rows.flatten().map(cell => table.cell(breakable: false, cell)),
    table.hline(stroke: 0.6pt),
  )
})

#let verdict(part) = block(
  width: 100%,
  fill: rgb("#eef4f9"),
  stroke: (left: 2.5pt + accent),
  inset: (x: 3.5mm, y: 3mm),
  {
    block(below: 2.4mm, text(font: sans, weight: "bold", size: 10.5pt, fill: accent, part.title))
    text(size: 11pt, part.text)
    if part.detail != "" { block(above: 2.8mm, text(size: 9pt, part.detail)) }
  },
)

#let terms(part) = {
  set text(size: 6.4pt)
  set par(leading: 0.3em)
  let group(rows) = block(breakable: false, table(
    columns: (1fr, auto, auto, auto),
    inset: (x: 0.6mm, y: 0.55mm),
    stroke: none,
    align: (x, _) => if x == 0 { left } else { right },
    ..part.header.map(strong),
    table.hline(stroke: 0.3pt),
    ..rows.flatten(),
  ))
  grid(columns: (1fr,) * part.across, column-gutter: 3mm, row-gutter: 3mm, ..part.groups.map(group))
}

#let shown(part) = {
  if part.kind == "title" {
    block(below: 4.5mm, text(font: sans, weight: "bold", size: 13.5pt, part.text))
  } else if part.kind == "heading" {
    heading(level: part.level, part.text)
  } else if part.kind == "paragraph" {
    set text(size: if part.small { small } else { 10pt })
    block(sticky: part.attached, spacing: 3.2mm, par(if part.lead != "" { strong(part.lead) + " " } + part.text))
  } else if part.kind == "references" {
    set text(size: small)
    enum(spacing: 0.6em, ..part.items)
  } else if part.kind == "notes" {
    set text(size: small)
    list(spacing: 0.6em, ..part.items)
  } else if part.kind == "columns" and part.right == () and part.left.map(p => p.kind) == ("figure",) {
    let (alone,) = part.left
    block(breakable: false, grid(
      columns: (1fr, 1fr),
      column-gutter: 3mm,
      image(alone.file, width: 100%),
      grid.cell(align: bottom, inset: 1.3mm, caption("Figure", alone.caption)),
    ))
  } else if part.kind == "columns" {
    block(breakable: false, grid(
      columns: (1fr, 1fr),
      column-gutter: 3mm,
      part.left.map(shown).join(),
      part.right.map(shown).join(),
    ))
  } else if part.kind == "page" {
    let body = part.parts.map(shown).join()
    pagebreak(weak: true)
    layout(room => {
      let height = measure(body, width: room.width).height
      let share = (room.height - 1mm) / height
      if share >= 1 or share < 0.8 { body } else {
        align(center, scale(share * 100%, reflow: true, block(width: room.width, height: height, align(left, body))))
      }
    })
    pagebreak(weak: true)
  } else if part.kind == "page_break" {
    pagebreak(weak: true)
  } else {
    (figure: picture, table: ruled, verdict: verdict, terms: terms).at(part.kind)(part)
  }
}

#for part in report.blocks { shown(part) }
