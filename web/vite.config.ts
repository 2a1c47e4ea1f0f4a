import vue from "@vitejs/plugin-vue";
import { defineConfig } from "vite";
import vuetify from "vite-plugin-vuetify";

const gateway = "http://127.0.0.1:8080";

export default defineConfig({
  base: "./",
  plugins: [vue(), vuetify()],
  resolve: { alias: { "@": "/src" } },
  server: { proxy: { "/platecount.v1": gateway, "/photos": gateway } },
  build: {
    outDir: "../services/gateway/platecount_gateway/transport/app",
    emptyOutDir: true,
    cssCodeSplit: false,
    chunkSizeWarningLimit: 1000,
    license: { fileName: "licenses.md" },
    // The built files are committed, so their names stay the same from build to build.
    rolldownOptions: {
      output: { entryFileNames: "app.js", chunkFileNames: "[name].js", assetFileNames: "[name][extname]" },
    },
  },
});
