// Redrawing in place.

/**
 * Makes `parent` show `children`, and keeps every node that already matches. So what the user has selected or
 * focused stays so. An element that is kept keeps its listeners too.
 * @param {Node} parent
 * @param {Node[]} children
 */
export function patch(parent, children) {
  const present = [...parent.childNodes];
  children.forEach((child, place) => {
    const old = present[place];
    if (!old) parent.appendChild(child);
    else if (old.cloneNode().isEqualNode(child.cloneNode())) patch(old, [...child.childNodes]);
    else old.replaceWith(child);
  });
  for (const spare of present.slice(children.length)) spare.remove();
}
