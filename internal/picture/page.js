"use strict";
const byId = (id) => document.getElementById(id);
const releases = [...document.querySelectorAll(".release")];
const arrows = [...document.querySelectorAll(".arrow")];
const search = byId("search");

// Marks the chosen releases, what they need (up) and what needs them (down).
function choose(chosen) {
  for (const element of [...releases, ...arrows]) element.classList.remove("chosen", "up", "down");
  for (const panel of document.querySelectorAll("aside:not([hidden])")) panel.hidden = true;
  document.body.classList.toggle("choosing", chosen.length > 0);

  const keys = new Set(chosen.map((release) => release.id));
  for (const release of chosen) release.classList.add("chosen");
  follow(keys, "up", "from", "to");
  follow(keys, "down", "to", "from");
  if (chosen.length === 1) byId("about-" + chosen[0].id).hidden = false;
  chosen[0]?.scrollIntoView({ block: "nearest", inline: "nearest" });
}

// Marks the arrows that have one of keys at their near end, and the boxes at the far end.
// The box of a Kustomization only bundles arrows, so the marks pass through it.
function follow(keys, direction, near, far) {
  const junctions = new Set();
  for (const arrow of arrows) {
    if (!keys.has(arrow.dataset[near]) || arrow.classList.contains("up")) continue;
    const box = byId(arrow.dataset[far]);
    for (const element of [arrow, box]) element.classList.add(direction);
    if (box.classList.contains("junction")) junctions.add(box.id);
  }
  if (junctions.size > 0) follow(junctions, direction, near, far);
}

function pick(release) {
  search.value = byId("matches").textContent = "";
  choose(release ? [release] : []);
}

// A whole name wins over the names that contain it, or it could never be chosen alone.
function find() {
  const text = search.value.trim().toLowerCase();
  const some = text ? releases.filter((release) => release.dataset.id.toLowerCase().includes(text)) : [];
  const exact = some.filter((release) => ("/" + release.dataset.id.toLowerCase()).endsWith("/" + text));
  const found = exact.length > 0 ? exact : some;
  byId("matches").textContent = text ? found.length + " found" : "";
  choose(found);
}

function bind(checkbox, className) {
  const apply = () => document.body.classList.toggle(className, checkbox.checked);
  checkbox.addEventListener("change", apply);
  apply();
}

search.addEventListener("input", find);
document.querySelector("main").addEventListener("click", (event) => pick(event.target.closest(".release")));
document.addEventListener("click", (event) => {
  if (event.target.dataset.key) pick(byId(event.target.dataset.key));
});
document.addEventListener("keydown", (event) => {
  if (event.key === "Escape") pick(null);
  if (event.key === "Enter" && event.target.matches(".release")) pick(event.target);
});

// Shrink a drawing to fit only while its names stay legible.
const widest = Math.max(0, ...[...document.querySelectorAll(".drawing")].map((svg) => svg.viewBox.baseVal.width));
byId("fit").checked = innerWidth >= 0.6 * widest;
bind(byId("fit"), "fit");
bind(byId("implied"), "all-edges");
