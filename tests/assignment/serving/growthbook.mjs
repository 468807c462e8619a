// Reads {url, key, experiments, users} from stdin. Writes each user's value and tracked exposures in each experiment.
import { json } from "node:stream/consumers";
import { GrowthBookClient } from "@growthbook/growthbook";

const { url, key, experiments, users } = await json(process.stdin);
let tracked;
const trackingCallback = (experiment, result) => void tracked.push([experiment.key, result.key]);
const client = new GrowthBookClient({ apiHost: url, clientKey: key, trackingCallback });
const { error } = await client.init();
if (error) throw error;

for (const [id, attributes] of users) {
  const answers = experiments.map((experiment) => {
    tracked = [];
    const { variant, params } = client.evalFeature(experiment, { attributes: { ...attributes, id } }).value;
    return [variant, params, tracked];
  });
  console.log(JSON.stringify(answers));
}
