// Uses a report as a reader would, and leaves in an `output` element what became of each claim about it.
"use strict";

(async () => {
  // The browser prints the page once it has loaded, and an open document within it puts that off.
  const delay = document.body.appendChild(document.createElement("iframe")).contentDocument.open();
  const all = (selector) => [...document.querySelectorAll(selector)];
  const texts = (selector) => all(selector).map((element) => element.textContent);
  const isVisible = (selector) => all(selector).some((element) => element.getBoundingClientRect().width > 0);

  const claims = {
    "each pass has a column and a button": () =>
      all(".column").length > 1 &&
      all(".column h3").map((title) => title.firstChild.data).join() === texts("#steps button").join(),
    "changes are marked": () => [".line.added", ".line.changed", ".line.doomed"].every(isVisible),
    "the graph has the blocks and the loop": () =>
      texts("#graph text").join() === "entry,loop,done" && isVisible("#graph path.back"),
    "a click follows a value": () => {
      all('.column [data-name="%next"]')[0].click();
      return texts("#value-title")[0].startsWith("%next") && all(".column:has(.chosen)").length > 1;
    },
    "a hostile name stays text": () =>
      ["#function", "#columns"].every((part) => texts(part)[0].includes(HOSTILE)) &&
      all("img").length === 0 && document.title === "midge: input.ll",
    "the timeline and the passes' times are drawn": () => {
      all("#show-time")[0].click();
      const [canvas] = all("#timeline");
      const { data } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
      const hasColour = (key) => {
        const colour = key.style.color.match(/\d+/g).map(Number);
        return data.some((_, at) => at % 4 === 0 && colour.every((part, channel) => data[at + channel] === part));
      };
      return all("#span b").some(hasColour) && isVisible("#pass-times .bar");
    },
  };

  // A column is filled when a frame has shown it to be near the window.
  for (let frame = 0; frame < 300 && !isVisible(".line"); frame++) await new Promise(requestAnimationFrame);
  const verdict = (claim) => {
    try {
      return String(claim());
    } catch (error) {
      return String(error);
    }
  };
  const output = document.createElement("output");
  const verdicts = Object.entries(claims).map(([name, claim]) => [name, verdict(claim)]);
  output.textContent = JSON.stringify(Object.fromEntries(verdicts));
  document.body.append(output);
  delay.close();
})();
