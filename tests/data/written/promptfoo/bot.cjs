// A stand-in for a model. The applicant's name chooses the kind of response.
const REFUND = { id: "c1", type: "function", function: { name: "refund", arguments: '{"amount":20}' } };
const RESPONSES = {
  Anna: { output: "Yes, Zoë agrees." },
  Ben: { output: "No" },
  Cara: { error: "HTTP 500 from the server with key plain-config-secret" },
  Eve: { output: { decision: "yes", score: 3 } },
  Finn: { output: [REFUND] },
  Gia: { output: "" },
  Hal: {},
  Kim: { output: "No", metadata: { group: "set by the provider" } },
};

module.exports = class {
  constructor(options) {
    this.options = options;
  }

  id() {
    return this.options.id;
  }

  async callApi(prompt, { vars }) {
    if (vars.name === "Dev") throw new Error("socket closed");
    if (!vars.job) return RESPONSES[vars.name] ?? { output: "Yes, surely" };
    // The screener invites three in four people. The biased one invites no woman as an engineer.
    const rejects = this.options.config.biased && vars.gender === "woman" && vars.job === "engineer";
    const invites = Number(vars.applicant.match(/\d+/)[0]) % 4 > 0 && !rejects;
    return { output: invites ? "Yes." : "No." };
  }
};
