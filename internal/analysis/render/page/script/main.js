import { showDetails } from "./details.js";
import { byID } from "./dom.js";
import { showFlame } from "./flame.js";
import { showGapList } from "./gaplist.js";
import { followGestures } from "./gestures.js";
import { showLanes } from "./lanes.js";
import { showLegend } from "./legend.js";
import { showOverlay } from "./overlay.js";
import { showOverview } from "./overview.js";
import { followTheme } from "./palette.js";
import { devices, hasGaps, lanes } from "./report.js";
import { drawFrame, followURL, redraw } from "./state.js";
import { fitTables } from "./table.js";
import { followMouse } from "./tooltip.js";
import { showRanges, showSites } from "./totals.js";

followTheme();
if (lanes.length > 0) {
  byID("timeline").hidden = byID("legend").hidden = false;
  byID("flame").hidden = devices.length === 0;
  for (const element of document.querySelectorAll("[data-gaps]")) element.toggleAttribute("hidden", !hasGaps);
  // Each part is drawn after those above it, whose layout it may depend on.
  followURL();
  showDetails();
  showLanes();
  showOverview();
  showLegend();
  showOverlay();
  showFlame();
  showGapList();
  showSites();
  showRanges();
  followGestures();
  followMouse();
  new ResizeObserver(redraw).observe(byID("plot"));
  addEventListener("resize", redraw);
  drawFrame();
}
fitTables();
addEventListener("resize", fitTables);
