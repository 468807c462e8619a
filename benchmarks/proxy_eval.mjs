// GrowthBook's remote evaluation behind Express, made to answer as POST /api/v1/assign does.
// Arguments: a port, and the address of the GrowthBook payload.
import { evaluateFeatures } from "@growthbook/proxy-eval";
import express from "express";

const [port, source] = process.argv.slice(2);
const payload = await (await fetch(source)).json();
const app = express().disable("etag").disable("x-powered-by");

app.post("/api/v1/assign", express.json(), async (request, response) => {
  const attributes = { ...request.body.attributes, id: request.body.user_id };
  const { features } = await evaluateFeatures({ payload, attributes });
  const assignments = {};
  for (const key in features) {
    const { variant, params } = features[key].defaultValue;
    if (variant === null) continue;
    const bucket = Math.round(features[key].rules[0].tracks[0].result.bucket * 10000);
    assignments[key] = { variant, bucket, params };
  }
  response.json({ assignments });
});
app.listen(Number(port), "127.0.0.1", () => console.log("listening"));
