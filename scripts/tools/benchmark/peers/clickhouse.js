// Runs one statement on ClickHouse's embedded engine, and prints the seconds that it took.
const { Session } = require("chdb");

const session = new Session();
session.query("SELECT 1");
const start = performance.now();
session.query(process.argv[2]);
console.log((performance.now() - start) / 1000);
session.cleanup();
