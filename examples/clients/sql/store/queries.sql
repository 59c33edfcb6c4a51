-- name: CreateAccount :exec
INSERT INTO accounts (id, owner, balance) VALUES ($1, $2, $3);

-- name: GetAccount :one
SELECT * FROM accounts WHERE id = $1;

-- name: ListAccounts :many
SELECT * FROM accounts ORDER BY id;

-- name: AddToBalance :one
UPDATE accounts SET balance = balance + sqlc.arg(amount) WHERE id = sqlc.arg(id) RETURNING balance;
