/**
 * The one place where anything is loaded on demand.
 *
 * A data file is a classic script, since browsers refuse `fetch` on file://. It calls `put` with its path and its
 * deflated JSON in base64, as cca_site/site/data.py writes it. A page that holds such a script itself needs no request at all.
 */
var CcaLoader = (() => {
  const script = /** @type {HTMLScriptElement | null | undefined} */ (globalThis.document?.currentScript);
  /** The address of the section's folder, which paths start from. */
  const root = script?.src ? new URL("../../../", script.src).href : "";
  /** @type {Map<string, string>} What has arrived and is not yet unpacked, by path. */
  const arrived = new Map();
  /** @type {Map<string, { address: string, value: Promise<any> }>} The latest version of each path. */
  const loaded = new Map();

  /** The steps of a load, which a page may replace. */
  const hooks = {
    /**
     * Runs the script at an address.
     * @type {(address: string) => Promise<void>}
     */
    request: (address) =>
      new Promise((resolve, reject) => {
        const element = document.createElement("script");
        element.src = root + address;
        element.onload = element.onerror = (event) => {
          element.remove();
          if (typeof event !== "string" && event.type === "load") resolve();
          else reject(new Error(`${address.split("?")[0]} could not be loaded`));
        };
        document.head.append(element);
      }),
    /**
     * Turns a file's bytes into deflated JSON.
     * @type {(bytes: Uint8Array<ArrayBuffer>, path: string) => Promise<Uint8Array<ArrayBuffer>>}
     */
    open: async (bytes) => bytes,
    /** Replaces this page with another. @param {string} html */
    rewrite: (html) => {
      document.open();
      document.write(html);
      document.close();
    },
    /** Joins each data file's version, for when the same data is written another way. */
    version: "",
  };
  Object.assign(hooks, /** @type {any} */ (globalThis).CcaLoader?.hooks); // from the loader that unlocked this page

  /** @param {string} path @param {string} packed */
  function put(path, packed) {
    arrived.set(path, packed);
  }

  /** @param {string} text */
  function fromBase64(text) {
    const binary = atob(text);
    const bytes = new Uint8Array(binary.length);
    for (let index = 0; index < binary.length; index++) bytes[index] = binary.charCodeAt(index);
    return bytes;
  }

  /** An address with `hooks.version` added to any version that it has. @param {string} address @param {string} path */
  function withVersion(address, path) {
    if (!hooks.version) return address;
    const separator = address === path ? "?" : "-";
    return `${address}${separator}${hooks.version}`;
  }

  /** @param {string} address @param {string} path */
  async function unpack(address, path) {
    const inPage = arrived.has(path); // such data cannot be asked for again, so it is kept
    if (!inPage) await hooks.request(withVersion(address, path));
    const packed = arrived.get(path);
    if (!inPage) arrived.delete(path);
    if (packed === undefined) throw new Error(`${path} holds no data`);
    let bytes;
    try {
      bytes = await hooks.open(fromBase64(packed), path);
    } catch (cause) {
      throw new Error(`${path} is damaged: it is not as it was built`, { cause });
    }
    return inflate(bytes);
  }

  /** @param {Uint8Array<ArrayBuffer>} bytes */
  function inflated(bytes) {
    // A Blob's stream takes twice as long to start.
    return new Response(new Response(bytes).body?.pipeThrough(new DecompressionStream("deflate-raw")));
  }

  /** The value of deflated JSON. @param {Uint8Array<ArrayBuffer>} bytes */
  function inflate(bytes) {
    return inflated(bytes).json();
  }

  /**
   * The value in a data file. It is loaded once; a failed load is tried again the next time.
   * @param {string} address Its path in the section, and optionally `?version`.
   * @returns {Promise<any>}
   */
  function load(address) {
    const path = address.split("?")[0];
    const known = loaded.get(path);
    if (known?.address === address) return known.value;
    const value = unpack(address, path);
    loaded.set(path, { address, value });
    value.catch(() => loaded.get(path)?.value === value && loaded.delete(path)); // the caller gets the error
    return value;
  }

  /** Makes the next `load` of a path ask for it again. @param {string} path */
  function forget(path) {
    loaded.delete(path);
  }

  /** @type {Map<string, Promise<unknown>>} */
  const extensions = new Map();

  /** Adds `bundles/<name>.js` and `<name>.css` to the page, once. @param {string} name */
  function extend(name) {
    const known = extensions.get(name);
    if (known) return known;
    const link = Object.assign(document.createElement("link"), { rel: "stylesheet", href: `${root}assets/css/${name}.css` });
    const styled = new Promise((resolve) => (link.onload = link.onerror = resolve));
    document.head.append(link);
    const done = Promise.all([styled, hooks.request(`assets/js/bundles/${name}.js`)]);
    extensions.set(name, done);
    done.catch(() => extensions.delete(name)); // the caller gets the error; the next call tries again
    return done;
  }

  /** Says that the page holds an extension itself, further down. @param {string} name */
  function hold(name) {
    extensions.set(name, new Promise((resolve) => document.addEventListener("DOMContentLoaded", resolve)));
  }

  return { root, hooks, put, extend, hold, load, forget, fromBase64, inflated, inflate };
})();
