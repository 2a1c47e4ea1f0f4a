<script setup lang="ts">
import { ref } from "vue";

import { access } from "@/api/clients";
import { session } from "@/api/session";
import { logIn, logInAtProvider } from "@/api/signing";
import { useLoaded } from "@/loading";
import { errorMessage } from "@/notifications";

const name = ref(session.name);
const password = ref("");
const problem = ref("");
const { data: options } = useLoaded(() => access.getLogInOptions({}));

function attempt(loggingIn: Promise<void>) {
  loggingIn.catch((error) => (problem.value = errorMessage(error)));
}
</script>

<template>
  <v-card>
    <form class="stack pa-6" @submit.prevent="attempt(logIn(name, password))">
      <h1>Log in to platecount</h1>
      <p v-if="session.expired">Your log-in has run out. Your work is kept.</p>
      <v-text-field
        v-model="name"
        label="Name"
        autocomplete="username"
        :autofocus="!name"
        required
      />
      <v-text-field
        v-model="password"
        label="Password"
        type="password"
        autocomplete="current-password"
        :autofocus="session.expired"
        required
      />
      <v-alert v-if="problem" type="error" :text="problem" />
      <v-btn type="submit" color="primary">Log in</v-btn>
      <v-btn v-if="options?.oidcIssuer" variant="outlined" @click="attempt(logInAtProvider())"
        >Use single sign-on</v-btn
      >
      <p v-if="!session.expired" class="quiet">
        No account yet? The first one is made on the server, with
        <code>platecount user create</code>.
      </p>
    </form>
  </v-card>
</template>
