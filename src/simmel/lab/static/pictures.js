// A model that cannot be handled here: the library's own picture of its answer.

import { html } from "./dom.js";

export class PictureBench {
  hint = "This kind of model is shown as Simmel draws it. You can change the target, but not the model.";

  constructor(stage) {
    this.stage = stage;
  }

  update() {}

  draw() {}

  show({ picture, why, sheet }) {
    this.stage.replaceChildren(picture ? html("img", { src: picture, alt: sheet.title }) : html("p", {}, why));
  }
}
