import { render } from "preact";
import { App } from "./app";
import { loadEngines } from "./state/engines";
import "./styles/theme.css";
import "./styles/layout.css";
import "./styles/controls.css";
import "./styles/panels.css";
import "./styles/learning.css";

loadEngines()
  .catch(console.error)
  .then(() => render(<App />, document.body));
