/** The keys that this browser keeps, one for each site. They are CryptoKeys, which no script can read out. */
var CcaKeys = (() => {
  const [DATABASE, STORE] = ["cca", "keys"];

  /**
   * Gives undefined where storage is blocked.
   * @param {IDBTransactionMode} mode @param {(store: IDBObjectStore) => IDBRequest} action
   * @returns {Promise<any>}
   */
  function run(mode, action) {
    return new Promise((resolve, reject) => {
      const opening = indexedDB.open(DATABASE, 1);
      opening.onupgradeneeded = () => opening.result.createObjectStore(STORE);
      opening.onerror = reject;
      opening.onsuccess = () => resolve(opening.result);
    })
      .then((/** @type {IDBDatabase} */ database) => {
        const transaction = database.transaction(STORE, mode);
        const request = action(transaction.objectStore(STORE));
        database.close(); // once the transaction ends: an open one keeps a page out of the back/forward cache
        return new Promise((resolve, reject) => {
          transaction.oncomplete = () => resolve(request.result);
          transaction.onabort = reject;
        });
      })
      .catch((error) => Cca.warn("The browser's key storage could not be used", error));
  }

  return {
    /** @type {(site: string) => Promise<{ key: CryptoKey, check: string } | undefined>} */
    get: (site) => run("readonly", (store) => store.get(site)),
    /** Whether it was kept. @type {(site: string, value: { key: CryptoKey, check: string }) => Promise<boolean>} */
    put: (site, value) => run("readwrite", (store) => store.put(value, site)).then(Boolean),
    /** @type {(site: string) => Promise<void>} */
    remove: (site) => run("readwrite", (store) => store.delete(site)),
  };
})();
