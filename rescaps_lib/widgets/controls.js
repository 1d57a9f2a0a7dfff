// Show the stored panel that the knobs point at. Everything on view was computed in Python.
document.querySelectorAll(".rescaps-control:not([data-ready]) > script").forEach((script) => {
  const control = script.parentElement;
  const panels = JSON.parse(script.textContent);
  const views = control.querySelectorAll(".rescaps-panel");
  const knob = (name) => control.querySelector(`.rescaps-knobs [name="${name}"]`);
  const position = (input) => input.selectedIndex ?? input.valueAsNumber;

  function name(slider) {
    const text = JSON.parse(slider.dataset.texts)[position(slider)];
    slider.nextElementSibling.textContent = text;
    slider.setAttribute("aria-valuetext", text);
  }

  control.addEventListener("input", ({ target }) => {
    if (target.type === "range") name(target);
    panels.forEach((panel, i) => {
      if (!panel.knobs.includes(target.name)) return;
      const at = panel.knobs.reduce((sum, key, k) => sum * panel.sizes[k] + position(knob(key)), 0);
      views[i].innerHTML = panel.html[panel.shown[at]];
    });
  });
  // The arrow keys would otherwise also turn the book's page.
  control.addEventListener("keydown", (event) => event.key.startsWith("Arrow") && event.stopPropagation());
  control.querySelectorAll("input[type=range]").forEach(name);
  control.dataset.ready = "";
});
