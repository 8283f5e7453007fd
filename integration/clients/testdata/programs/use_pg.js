const { Readable } = require('node:stream')
const { text } = require('node:stream/consumers')
const { pipeline } = require('node:stream/promises')
const { Pool } = require('pg')
const copy = require('pg-copy-streams')
const Cursor = require('pg-cursor')

const show = (...values) => console.log(JSON.stringify(values))

async function values(client) {
  await client.query(`CREATE TABLE samples (id serial PRIMARY KEY, ok boolean, big bigint, price numeric(8,2), body text,
    bytes bytea, at timestamptz, day date, span interval, doc jsonb, tags text[])`)
  const row = [true, '9007199254740993', 1.5, "it's 日本語", Buffer.from([0, 255]), new Date(1e12), '2024-02-29', '1 day 2 hours', { a: [1, null] }, ['a,b', null]]
  for (const sent of [row, row.map(() => null)]) {
    const result = await client.query('INSERT INTO samples VALUES (DEFAULT, $1, $2, $3, $4, $5, $6, $7, $8, $9, $10) RETURNING *', sent)
    show(result.command, result.rowCount, result.rows, result.fields.map((field) => [field.dataTypeID, field.dataTypeModifier]))
  }
}

async function namedStatements(client) {
  for (const ids of [[1, 2], [], [7]]) {
    show((await client.query({ name: 'by ids', text: 'SELECT id, note FROM orders WHERE id = ANY($1) ORDER BY 1, 2', values: [ids] })).rows)
  }
}

async function severalStatements(client) {
  const results = await client.query('CREATE TEMP TABLE t (n int); INSERT INTO t VALUES (1), (2); SELECT sum(n) FROM t')
  show(results.map((result) => [result.command, result.rowCount, result.rows]), (await client.query('')).command)
}

async function failedTransaction(client) {
  await client.query('BEGIN')
  await client.query('DELETE FROM samples')
  await client.query('SELECT missing FROM orders').catch((e) => show(e.code, e.position, e.message))
  await client.query('SELECT 1').catch((e) => show(e.code))
  show((await client.query('COMMIT')).command, (await client.query('SELECT count(*) FROM samples')).rows)
}

async function cursor(client) {
  const orders = client.query(new Cursor('SELECT id FROM orders WHERE id > $1 ORDER BY id', [250]))
  for (let page; (page = await orders.read(1000)).length > 0; ) show(page.length, page[0])
  const abandoned = client.query(new Cursor('SELECT id FROM orders ORDER BY id DESC'))
  show(await abandoned.read(1))
  await abandoned.close()
}

async function copyStreams(client) {
  await client.query('CREATE TABLE lines (id int, body text)')
  await pipeline(Readable.from(['1,"split ', 'here"\n2,\n']), client.query(copy.from('COPY lines FROM STDIN CSV')))
  show(await text(client.query(copy.to('COPY (SELECT * FROM lines ORDER BY id) TO STDOUT'))))
}

async function main() {
  const pool = new Pool()
  for (const step of [values, namedStatements, severalStatements, failedTransaction, cursor, copyStreams]) {
    console.log('#', step.name)
    const client = await pool.connect()
    await step(client).catch((e) => {
      console.error(step.name, e)
      process.exitCode = 1
    })
    client.release(true)
  }
  await pool.end()
}

main()
