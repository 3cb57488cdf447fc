/**
 * A table that sorts by a click on a heading, and grows on request if it is long.
 *
 * A column has a `title`, and `value(row)` to sort by; rows without one come last. It may have
 * `show(value, row)` for text or a node, `hint(row)`, and a class in `style`.
 */
class SortableTable {
  static PAGE = 500;

  constructor(holder, columns, onChoose) {
    Object.assign(this, { holder, columns, onChoose, rows: [], shown: 0, chosen: null });
    this.headings = columns.map((column, index) => {
      const button = element("button", { onclick: () => this.sortBy(index) }, column.title);
      return element("th", { className: column.style ?? "", scope: "col" }, button);
    });
    this.body = element("tbody");
    this.more = element("button", { onclick: () => this.grow(this.shown + SortableTable.PAGE) });
    const head = element("thead", {}, element("tr", {}, ...this.headings));
    holder.replaceChildren(element("table", {}, head, this.body), this.more);
  }

  setRows(rows) {
    this.rows = [...rows];
    if (this.order) {
      const { value } = this.columns[this.order.index];
      const collator = new Intl.Collator("en", { numeric: true });
      const compare = (a, b) => {
        if (a === undefined || b === undefined) return (a === undefined) - (b === undefined);
        const numbers = typeof a === "number" && typeof b === "number";
        return this.order.sign * (numbers ? (a > b) - (a < b) : collator.compare(a, b));
      };
      this.rows.sort((a, b) => compare(value(a), value(b)));
    }
    this.shown = 0;
    this.body.replaceChildren();
    this.grow(SortableTable.PAGE);
    this.holder.scrollTop = 0;
  }

  sortBy(index) {
    const first = this.columns[index].largestFirst ? -1 : 1;
    const sign = this.order?.index === index ? -this.order.sign : first;
    this.order = { index, sign };
    for (const heading of this.headings) heading.removeAttribute("aria-sort");
    this.headings[index].setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
    this.setRows(this.rows);
  }

  /** Marks the row, if there is one, and brings it into the table's view. */
  choose(row) {
    this.chosen = row;
    this.body.querySelector(".chosen")?.classList.remove("chosen");
    const index = this.rows.indexOf(row);
    if (index < 0) return;
    this.grow(index + 1);
    const line = this.body.children[index];
    line.classList.add("chosen");
    const { offsetTop: top, offsetHeight: height } = line;
    const { holder } = this;
    holder.scrollTop = clamp(
      holder.scrollTop,
      top + 2 * height - holder.clientHeight,
      top - height,
    );
  }

  grow(length) {
    for (; this.shown < Math.min(length, this.rows.length); ++this.shown) {
      this.body.append(this.lineFor(this.rows[this.shown]));
    }
    this.more.hidden = this.shown === this.rows.length;
    this.more.textContent = `Show more: ${whole(this.rows.length - this.shown)} rows follow`;
  }

  lineFor(row) {
    const cell = ({ value, show = String, hint, style = "" }) => {
      const own = value(row);
      const properties = { className: style, ...(hint && { title: hint(row) }) };
      return element("td", properties, own === undefined ? "" : show(own, row));
    };
    const className = row === this.chosen ? "chosen" : "";
    const line = element("tr", { className }, ...this.columns.map(cell));
    if (this.onChoose) {
      line.tabIndex = 0;
      line.onclick = () => this.onChoose(row);
      line.onkeydown = (event) => event.key === "Enter" && this.onChoose(row);
    }
    return line;
  }
}

const numberColumn = (title, value, show = whole) => ({
  title,
  value,
  show,
  style: "number",
  largestFirst: true,
});
