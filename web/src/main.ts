// The frame around the pages, and the start of it all.

import "uplot/dist/uPlot.min.css";
import "./styles/base.css";
import "./styles/controls.css";
import "./styles/parts.css";
import "./styles/tables.css";
import "./styles/overlays.css";
import "./styles/pages.css";
import "./styles/plan.css";

import { h, patch, type View } from "./dom";
import { awayFailure, dropUnwatched } from "./feed";
import { beginShortcuts, keepingFocus, showShortcuts } from "./keys";
import { hideTooltip } from "./overlays";
import { jobPage } from "./pages/job";
import { jobsPage } from "./pages/jobs";
import { licencesPage } from "./pages/licences";
import { nodesPage } from "./pages/nodes";
import { overviewPage } from "./pages/overview";
import { planPage } from "./pages/plan";
import { sharesPage } from "./pages/shares";
import { workPage } from "./pages/work";
import { badge, empty } from "./parts";
import { here, href } from "./place";
import { drawWith, redraw } from "./redraw";
import { beginSession, choose, session, signOut, type Visitor } from "./session";
import { beginTheme, switchTheme, theme } from "./theme";

const PAGES: { path: string; title: string; view: (visitor: Visitor) => View }[] = [
  { path: "", title: "Overview", view: overviewPage },
  { path: "jobs", title: "Jobs", view: jobsPage },
  { path: "plan", title: "Plan", view: planPage },
  { path: "nodes", title: "Nodes", view: nodesPage },
  { path: "shares", title: "Fair share", view: sharesPage },
  { path: "licences", title: "Licences", view: licencesPage },
  { path: "work", title: "Useful work", view: workPage },
];

const logo = h("img", { src: "/icon.svg", alt: "", width: 20, height: 20 });

function focusMain(): void {
  document.querySelector("main")?.focus({ preventScroll: true });
}

function signedIn(visitor: Visitor): View {
  const { page: path, item } = here();
  const page = PAGES.find((each) => each.path === path);
  const job = path === "jobs" ? item : undefined;
  document.title = `${job ? `Job ${job}` : (page?.title ?? "Not found")} · ${visitor.cluster} · Allot`;
  const content = job ? jobPage(job, visitor) : (page?.view(visitor) ?? empty("There is no such page"));
  const away = awayFailure();
  const links = PAGES.map((each) =>
    h("a", { href: href(each.path), "aria-current": each === page && "page" }, each.title),
  );
  return [
    h("button.skip", { onclick: focusMain }, "Skip to the content"),
    h(
      "header.bar",
      h("span.brand", logo, visitor.cluster),
      h("nav", { "aria-label": "Pages" }, links),
      h(
        "div.controls",
        away ? badge("amber", "Reconnecting") : badge("green", "Live"),
        h("button.quiet", { onclick: showShortcuts }, "Keys"),
        h("button.quiet", { onclick: switchTheme }, theme() === "dark" ? "Light" : "Dark"),
        h("span.visitor", visitor.user),
        h("button.quiet", { onclick: () => void signOut() }, "Sign out"),
      ),
    ),
    away && h("div.banner", { role: "alert" }, away.message, " What you see may be out of date."),
    h("main", { tabindex: -1 }, h("div.page", { key: `${path}/${item ?? ""}` }, content)),
  ];
}

function gate(title: string, ...body: View[]): View {
  document.title = `${title} · Allot`;
  return h("main.gate", h("section.card", h("span.brand", logo, "Allot"), h("h1", title), body));
}

function everything(): View {
  switch (session.state) {
    case "starting":
      return null;
    case "in":
      return signedIn(session.visitor);
    case "away":
      return gate("The controller is not answering", h("p", "This page will carry on when it is back."));
    case "choosing": {
      const { user, offer } = session;
      return gate(
        "Switch user?",
        h("p", `You are signed in as ${user}, and this link is for ${offer.user}. Switching signs ${user} out.`),
        h(
          "div.controls",
          h("button", { onclick: () => void choose(offer, false) }, `Stay as ${user}`),
          h("button", { onclick: () => void choose(offer, true) }, `Switch to ${offer.user}`),
        ),
      );
    }
    case "out":
      return gate(
        "Sign in",
        session.notice && h("p.complaint", { role: "alert" }, session.notice),
        h("p", "Run this on the cluster, and open the link that it prints. Each link works once."),
        h("pre", "allot web"),
      );
  }
}

drawWith(() => {
  const root = document.getElementById("app");
  if (root) keepingFocus(() => patch(root, everything()));
  dropUnwatched();
});
beginTheme();
beginSession();
beginShortcuts();
addEventListener("hashchange", () => {
  hideTooltip();
  redraw();
  focusMain();
  scrollTo(0, 0);
});
