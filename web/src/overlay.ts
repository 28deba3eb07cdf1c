// The calibration screens and the gaze dot, in a shadow tree: their styles and the host page's leave each other alone.

import { Stage } from "../screens/stage.js";
import screens from "../screens/screens.css" with { type: "text" };
import theme from "../screens/theme.css" with { type: "text" };

export function mountStage(run: ConstructorParameters<typeof Stage>[0]): { stage: Stage; host: Element } {
  const host = document.createElement("emc-gaze");
  const [root, sheet, stage] = [host.attachShadow({ mode: "open" }), new CSSStyleSheet(), new Stage(run)];
  sheet.replaceSync(`:host { all: initial; display: contents; } ${theme} ${screens}`);
  root.adoptedStyleSheets = [sheet];
  root.append(stage.element);
  document.body.append(host);
  return { stage, host };
}
