// Show the stored picture that the knobs point at. Everything on view was computed in Python.
((control) => {
  const pictures = JSON.parse(control.querySelector("script").textContent);
  const knobs = [...control.querySelectorAll(".rescaps-knobs [name]")];
  const position = (knob) => knob.selectedIndex ?? knob.valueAsNumber;

  function name(slider) {
    const text = JSON.parse(slider.dataset.texts)[position(slider)];
    slider.nextElementSibling.textContent = text;
    slider.setAttribute("aria-valuetext", text);
  }

  control.addEventListener("input", ({ target }) => {
    if (target.type === "range") name(target);
    control.querySelector(".rescaps-panel").innerHTML = pictures[knobs.map(position).join()];
  });
  // The arrow keys would otherwise also turn the book's page.
  control.addEventListener("keydown", (event) => event.key.startsWith("Arrow") && event.stopPropagation());
  control.querySelectorAll("input[type=range]").forEach(name);
})(document.currentScript.parentElement);
