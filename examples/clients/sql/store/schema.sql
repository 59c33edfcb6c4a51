CREATE TABLE accounts (
    id      BIGINT PRIMARY KEY,
    owner   TEXT   NOT NULL,
    balance BIGINT NOT NULL CHECK (balance >= 0)
);
