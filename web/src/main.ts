import "vuetify/styles";
import "./style.css";

import { createApp } from "vue";
import { createRouter, createWebHashHistory } from "vue-router";
import { createVuetify } from "vuetify";
import { aliases, mdi } from "vuetify/iconsets/mdi-svg";

import AppShell from "./AppShell.vue";
import { reportError } from "./notifications";
import AddPage from "./pages/AddPage.vue";
import AdminPage from "./pages/AdminPage.vue";
import AuditPage from "./pages/AuditPage.vue";
import DayPage from "./pages/DayPage.vue";
import PlatePage from "./pages/PlatePage.vue";
import QueuePage from "./pages/QueuePage.vue";
import SamplePage from "./pages/SamplePage.vue";
import SamplesPage from "./pages/SamplesPage.vue";

const routes = [
  { path: "/", component: QueuePage },
  { path: "/day", component: DayPage },
  { path: "/add", component: AddPage },
  { path: "/plates/:id", component: PlatePage, props: true },
  { path: "/samples", component: SamplesPage },
  { path: "/samples/:id", component: SamplePage, props: true },
  { path: "/trends", component: () => import("./pages/TrendsPage.vue") },
  { path: "/audit", component: AuditPage },
  { path: "/admin", component: AdminPage },
  { path: "/:unknown(.*)", redirect: "/" },
];

const field = { variant: "outlined", density: "compact", hideDetails: "auto" };
const vuetify = createVuetify({
  icons: { defaultSet: "mdi", aliases, sets: { mdi } },
  theme: {
    defaultTheme: "light",
    themes: {
      light: {
        colors: {
          background: "#f4f6f7",
          primary: "#0b5d66",
          success: "#14612e",
          warning: "#8a4500",
          error: "#a61b1b",
          info: "#17508f",
        },
        variables: { "medium-emphasis-opacity": 0.8 },
      },
    },
  },
  defaults: {
    VTextField: field,
    VTextarea: field,
    VCheckbox: { density: "compact", hideDetails: true },
    VBtn: { variant: "flat" },
    VCard: { border: true, elevation: 0 },
    VAlert: { variant: "tonal", density: "compact" },
  },
});

if (window.opener && new URLSearchParams(location.search).has("state")) {
  void import("./api/oidc").then((oidc) => oidc.answerOpener());
} else {
  const app = createApp(AppShell);
  app.config.errorHandler = reportError;
  app
    .use(createRouter({ history: createWebHashHistory(), routes }))
    .use(vuetify)
    .mount("#app");
}
