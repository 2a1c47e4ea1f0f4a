<script setup lang="ts">
import { mdiAccountCircle } from "@mdi/js";
import { computed } from "vue";
import { useRoute } from "vue-router";

import { access, baseUrl } from "./api/clients";
import { endSession, hasRole, session, usesProvider } from "./api/session";
import LogInForm from "./components/LogInForm.vue";
import FormDialog from "./components/FormDialog.vue";
import { notice } from "./notifications";
import { openForm } from "./dialogs";
import { draftedPlates } from "./review/drafts";

const route = useRoute();
const links = computed(() =>
  [
    { to: "/", name: "Queue", shown: true },
    { to: "/add", name: "Add plates", shown: hasRole("technician") },
    { to: "/samples", name: "Samples", shown: true },
    { to: "/trends", name: "Trends", shown: true },
    { to: "/admin", name: "Admin", shown: hasRole("admin") },
  ].filter((link) => link.shown),
);
const unsaved = computed(() => (route.path.startsWith("/plates/") ? [] : draftedPlates()));

function changePassword() {
  void openForm({
    title: "Change your password",
    button: "Change",
    fields: [
      { name: "old", label: "Current password", kind: "password", needed: true },
      {
        name: "new",
        label: "New password",
        kind: "password",
        needed: true,
        hint: "12 characters or more",
      },
    ],
    act: (answers) =>
      access
        .changePassword({ oldPassword: answers.old, newPassword: answers.new })
        .then(endSession),
  });
}
</script>

<template>
  <v-app>
    <v-app-bar v-if="session.token" density="compact" color="primary" flat>
      <strong class="mx-4 d-none d-sm-block">platecount</strong>
      <nav class="d-flex overflow-x-auto" aria-label="Pages">
        <v-btn
          v-for="link in links"
          :key="link.to"
          :to="link.to"
          variant="text"
          :active="route.path === link.to"
          >{{ link.name }}</v-btn
        >
      </nav>
      <v-spacer />
      <v-menu>
        <template #activator="{ props }">
          <v-btn
            v-bind="props"
            variant="text"
            :prepend-icon="mdiAccountCircle"
            :aria-label="`Account: ${session.fullName}`"
          >
            <span class="d-none d-md-inline">{{ session.fullName }}</span>
          </v-btn>
        </template>
        <v-card class="stack pa-3">
          <p class="quiet">{{ session.name }}, {{ session.role }}</p>
          <v-btn v-if="!usesProvider()" variant="tonal" @click="changePassword"
            >Change password</v-btn
          >
          <v-btn variant="tonal" @click="access.logOut({}).finally(endSession)">Log out</v-btn>
          <a :href="`${baseUrl}source.zip`">Source code (AGPL-3.0)</a>
          <a :href="`${baseUrl}licenses.md`">Other licences</a>
        </v-card>
      </v-menu>
    </v-app-bar>
    <v-main>
      <div v-if="!session.token" class="mx-auto mt-16" style="max-width: 400px"><LogInForm /></div>
      <template v-else>
        <v-alert v-for="draft in unsaved" :key="draft.id" type="warning" rounded="0">
          Your corrections to
          <router-link :to="`/plates/${draft.id}`">{{ draft.name }}</router-link> are not saved yet.
          Open it to save them.
        </v-alert>
        <router-view />
      </template>
    </v-main>
    <FormDialog />
    <v-dialog
      v-if="session.token && session.expired"
      :model-value="true"
      persistent
      max-width="400"
      aria-label="Log in again"
    >
      <LogInForm />
    </v-dialog>
    <v-snackbar
      v-if="notice"
      :key="notice.text"
      :model-value="true"
      :color="notice.failed ? 'error' : undefined"
      :timeout="notice.failed ? 9000 : 3000"
      :text="notice.text"
      @update:model-value="notice = undefined"
    />
  </v-app>
</template>
