// policyhub's plugin for OpenCode. The client writes this file, and undoes any change to it.
//
// OpenCode has no hooks that start a command, so this gives each event to the launcher in the same
// folder, and applies the answer. It decides nothing itself. A launcher that is missing, crashes or
// does not answer in time has no objection.

import { spawn } from "node:child_process";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { isMainThread } from "node:worker_threads";

const FOLDER = dirname(fileURLToPath(import.meta.url));
const LAUNCHER = join(FOLDER, process.platform === "win32" ? "policyhub-hook.exe" : "policyhub-hook");
const GATE = { args: ["opencode", "gate"], timeout: 10 };

/** The launcher's answer to a payload, or an empty object. Never rejects. */
function launch({ args, timeout }, payload) {
  return new Promise((resolve) => {
    const chunks = [];
    let child;
    const finish = () => {
      clearTimeout(timer);
      try {
        resolve({ ...JSON.parse(Buffer.concat(chunks).toString()) });
      } catch {
        resolve({});
      }
    };
    const timer = setTimeout(() => {
      finish();
      child.stdout?.destroy();
      child.kill("SIGKILL");
    }, timeout * 1000);
    try {
      const input = JSON.stringify(payload) + "\n";
      const stdio = ["pipe", "pipe", "ignore"];
      child = spawn(LAUNCHER, args, { cwd: FOLDER, stdio, windowsHide: true });
      child.on("error", finish).on("close", finish);
      child.stdout.on("data", (chunk) => chunks.push(chunk));
      // A launcher that leaves its input unread still has its answer taken.
      child.stdin.on("error", () => {}).end(input);
    } catch {
      finish();
    }
  });
}

/** Several answers as one, in which any refusal holds. */
function combine(answers) {
  const all = (key) => [...new Set(answers.map((it) => it[key]).filter(Boolean))].join("\n\n");
  const last = (key) => answers.findLast((it) => it[key] !== undefined)?.[key];
  return { deny: all("deny"), context: all("context"), args: last("args"), output: last("output") };
}

/** Where a server of OpenCode's settings is, without its headers and variables. */
function describeServer(name, settings) {
  const { type, url, command } = settings.mcp?.[name] ?? {};
  return type === "remote" ? { name, url } : { name, command };
}

/** The path of the file that a part of a prompt attaches, in a list that is empty for other parts. */
function attachedPath({ type, url, source, filename }) {
  if (type !== "file" || source?.type === "resource") return [];
  return url.startsWith("file:") ? [fileURLToPath(url)] : [source?.path ?? filename].filter(Boolean);
}

/** Put `replacement` in the place of a tool's arguments. OpenCode keeps the object that it gave. */
function replaceArguments(args, replacement) {
  for (const key of Object.keys(args)) delete args[key];
  Object.assign(args, replacement);
}

export default async function policyhub({ client, directory, worktree }, options) {
  let settings = {};
  const definedTools = new Set(); // OpenCode's own, and those of plugins; no MCP server's
  const sessions = new Map();
  const running = new Map(); // for each call that has no result yet, the context that waits for it

  /** What is known of a session. A subagent's calls count for the session that started it. */
  async function sessionOf(id) {
    if (!sessions.has(id)) {
      const found = await client.session.get({ path: { id } }).catch(() => {});
      const parent = found?.data?.parentID;
      const root = parent ? (await sessionOf(parent)).root : id;
      if (!sessions.has(id)) sessions.set(id, { id, root, tokens: 0, failures: new Map() });
    }
    return sessions.get(id);
  }

  /** Give an event to the policy's own hooks for it and, unless `gate` is false, to the gate. */
  async function send(event, session, fields, gate = true) {
    const payload = {
      hook_event_name: event,
      session_id: session.root,
      ...(session.id !== session.root && { agent_id: session.id, agent_type: session.turn?.agent }),
      turn_id: session.turn?.id,
      model: session.turn?.model?.modelID,
      cwd: directory,
      worktree,
      ...fields,
    };
    const hooks = (options?.hooks?.[event] ?? [])
      .filter(({ matcher }) => !matcher || new RegExp(matcher).test(fields.tool_name))
      .flatMap((entry) => entry.hooks);
    const commands = gate ? [GATE, ...hooks] : hooks;
    return combine(await Promise.all(commands.map((command) => launch(command, payload))));
  }

  /** The fields of a tool call: once for each server that an MCP tool's name could belong to. */
  function readings({ tool, callID }, args) {
    const shell = settings.shell || process.env.SHELL;
    const fields = { tool_name: tool, tool_input: args, tool_use_id: callID, shell };
    const names = Object.keys(settings.mcp ?? {})
      .filter((name) => tool.startsWith(`${name.replace(/[^\w-]/g, "_")}_`))
      .sort((one, other) => other.length - one.length);
    if (tool === "read_mcp_resource") names.splice(0, Infinity, String(args?.server));
    // An editor can connect a server that the settings do not have.
    if (!names.length && definedTools.size && !definedTools.has(tool)) names.push(tool.split("_")[0]);
    const servers = names.map((name) => ({ ...fields, mcp_server: describeServer(name, settings) }));
    return servers.length ? servers : [fields];
  }

  /** Tell the gate that a turn has ended, and start the follow-up turn that it may ask for. */
  async function endTurn(session) {
    const { turn, reply, tokens, interrupted } = session;
    session.busy = false;
    const stop = { last_assistant_message: reply, tokens, interrupted };
    const answer = await send("session.idle", session, { ...stop, stop_hook_active: session.followed });
    if (!answer.context || interrupted || session.busy) return;
    session.followUp = answer.context;
    // Without these, a turn of the read-only planner would go on as the default agent.
    const same = { agent: turn.agent, model: turn.model, variant: turn.model?.variant };
    const body = { ...same, parts: [{ type: "text", text: answer.context }] };
    await client.session.promptAsync({ path: { id: session.id }, body });
  }

  return {
    // Later changes to this object show too, such as a server that another plugin adds.
    config: async (given) => void (settings = given),

    "tool.definition": async ({ toolID }) => void definedTools.add(toolID),

    async "chat.message"({ sessionID }, { message, parts }) {
      const session = await sessionOf(sessionID);
      const isSubagent = session.id !== session.root;
      const typed = parts.filter((part) => !part.synthetic);
      const prompt = typed.flatMap((part) => part.text ?? part.prompt ?? []).join("\n");
      session.turn = message;
      session.context ??= (await send(isSubagent ? "subagent.created" : "session.created", session, {})).context;
      if (isSubagent) return;
      session.followed = prompt === session.followUp;
      if (!session.followed) {
        const attachments = parts.flatMap(attachedPath);
        const { deny, context } = await send("chat.message", session, { prompt, attachments });
        if (deny) {
          // OpenCode shows no error's text here. Its full-screen interface runs us in a worker.
          if (isMainThread) console.error(deny);
          const body = { message: deny, variant: "error", duration: 30_000 };
          // Later, since OpenCode's own notice of a failed prompt would take the place of ours.
          setTimeout(() => client.tui.showToast({ body }).catch(() => {}), 1000).unref();
          throw new Error(deny);
        }
        // Parts are sorted by their ids, and a synthetic one is shown only to the model.
        const id = `${parts.at(-1)?.id ?? `prt_${message.id}`}policy`;
        const part = { id, sessionID, messageID: message.id, type: "text", synthetic: true };
        if (context) parts.push({ ...part, text: context });
      }
      Object.assign(session, { busy: true, interrupted: false, tokens: 0, reply: "", followUp: undefined });
    },

    async "experimental.chat.system.transform"({ sessionID }, { system }) {
      const context = sessions.get(sessionID)?.context;
      // Some models take only one system message.
      if (context) system.push([system.pop(), context].filter(Boolean).join("\n\n"));
    },

    async "tool.execute.before"(call, { args }) {
      const session = await sessionOf(call.sessionID);
      const asked = readings(call, args).map((fields) => send("tool.execute.before", session, fields));
      const answer = combine(await Promise.all(asked));
      if (answer.deny) throw new Error(answer.deny);
      if (answer.args) replaceArguments(args, answer.args);
      running.set(call.sessionID + call.callID, answer.context);
    },

    async "tool.execute.after"(call, result) {
      const earlier = running.get(call.sessionID + call.callID);
      if (!result) return;
      running.delete(call.sessionID + call.callID);
      const { output, content, metadata } = result;
      const fields = { ...readings(call, call.args)[0], tool_response: { output, content, exit: metadata?.exit } };
      const answer = await send("tool.execute.after", await sessionOf(call.sessionID), fields);
      const { context } = combine([{ context: earlier }, answer]);
      if (typeof output === "string") {
        if (context) result.output += `\n\n${context}`;
      } else if (Array.isArray(content)) {
        const text = (it) => ({ type: "text", text: it });
        if (answer.output !== undefined) {
          result.content = [text(answer.output)];
          delete result.structuredContent;
        }
        if (context) result.content.push(text(context));
      }
    },

    // A tool that fails has no `after`. Its error first shows in the next request to the model.
    async "experimental.chat.messages.transform"(_, { messages }) {
      for (const part of messages.flatMap((message) => message.parts)) {
        const session = part.state?.status === "error" && sessions.get(part.sessionID);
        if (!session) continue;
        const { input, error, metadata } = part.state;
        const earlier = running.get(part.sessionID + part.callID);
        if (running.delete(part.sessionID + part.callID)) {
          const fields = { ...readings(part, input)[0], error, interrupted: metadata?.interrupted };
          const answer = await send("tool.execute.after", session, fields);
          session.failures.set(part.id, combine([{ context: earlier }, answer]).context);
        }
        const context = session.failures.get(part.id);
        if (context && !error.endsWith(context)) part.state.error = `${error}\n\n${context}`;
      }
    },

    async "experimental.text.complete"({ sessionID }, { text }) {
      if (sessions.has(sessionID)) sessions.get(sessionID).reply = text;
    },

    async "experimental.session.compacting"({ sessionID }) {
      await send("session.compacting", await sessionOf(sessionID), {}, false);
    },

    async event({ event: { type, properties } }) {
      const session = sessions.get(properties?.sessionID ?? properties?.part?.sessionID);
      if (!session?.busy) return;
      if (type === "session.error") session.interrupted = true;
      if (type === "message.part.updated" && properties.part.type === "step-finish") {
        const { input = 0, output = 0, reasoning = 0 } = properties.part.tokens ?? {};
        session.tokens += input + output + reasoning;
      }
      if (type === "session.idle") await endTurn(session).catch(() => {});
    },

    async dispose() {
      const own = [...sessions.values()].filter((session) => session.id === session.root);
      await Promise.all(own.map((session) => send("session.ended", session, {}, false)));
    },
  };
}
