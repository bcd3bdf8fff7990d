// Sorts a table by the heading that is clicked: names from A and figures from
// the best, then the other way. Cells without a figure stay last.
for (const heading of document.querySelectorAll('.sortable thead th')) {
  heading.addEventListener('click', () => {
    const column = heading.cellIndex;
    const byName = column === 0;
    const previous = heading.getAttribute('aria-sort');
    const ascending = previous ? previous === 'descending' : byName;
    for (const other of heading.parentNode.cells) other.removeAttribute('aria-sort');
    heading.setAttribute('aria-sort', ascending ? 'ascending' : 'descending');

    const body = heading.closest('table').tBodies[0];
    const sign = ascending ? 1 : -1;
    body.append(...[...body.rows].sort((first, second) => {
      const [a, b] = [first.cells[column], second.cells[column]];
      if (byName) return sign * a.textContent.localeCompare(b.textContent);
      return !a.dataset.key - !b.dataset.key || sign * (a.dataset.key - b.dataset.key);
    }));
  });
}
