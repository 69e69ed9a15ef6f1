CREATE TABLE meta (key TEXT PRIMARY KEY, value TEXT NOT NULL) STRICT;

CREATE TABLE instances (
    split TEXT NOT NULL, position INTEGER NOT NULL, name TEXT NOT NULL, best_known REAL, data BLOB NOT NULL,
    PRIMARY KEY (split, position)
) STRICT;

CREATE TABLE system_prompts (digest TEXT PRIMARY KEY, text TEXT NOT NULL) STRICT;

CREATE TABLE calls (
    generation INTEGER NOT NULL, slot INTEGER NOT NULL, purpose TEXT NOT NULL, attempt INTEGER NOT NULL,
    role TEXT NOT NULL, model TEXT NOT NULL, system TEXT NOT NULL REFERENCES system_prompts,
    prompt TEXT NOT NULL, reply TEXT NOT NULL, ending TEXT NOT NULL, failed_attempts INTEGER NOT NULL,
    input_tokens INTEGER NOT NULL, cached_tokens INTEGER NOT NULL, output_tokens INTEGER NOT NULL, cost REAL,
    PRIMARY KEY (generation, slot, purpose, attempt)
) STRICT;

CREATE TABLE modules (digest TEXT PRIMARY KEY, wasm_gz BLOB NOT NULL) STRICT;

CREATE TABLE builds (
    generation INTEGER NOT NULL, slot INTEGER NOT NULL, purpose TEXT NOT NULL, attempt INTEGER NOT NULL,
    source TEXT NOT NULL, fixed_source TEXT, module TEXT REFERENCES modules, diagnostics TEXT,
    PRIMARY KEY (generation, slot, purpose, attempt)
) STRICT;

CREATE TABLE evaluations (
    id INTEGER PRIMARY KEY,
    generation INTEGER NOT NULL, slot INTEGER NOT NULL, purpose TEXT NOT NULL, attempt INTEGER NOT NULL,
    module TEXT NOT NULL REFERENCES modules, split TEXT NOT NULL,
    UNIQUE (generation, slot, purpose, attempt)
) STRICT;

CREATE TABLE trials (
    evaluation INTEGER NOT NULL REFERENCES evaluations, position INTEGER NOT NULL,
    status TEXT NOT NULL, cost REAL, fuel INTEGER NOT NULL, outcome TEXT NOT NULL, log TEXT NOT NULL, solution BLOB,
    PRIMARY KEY (evaluation, position)
) STRICT;

CREATE TABLE findings (
    generation INTEGER NOT NULL, slot INTEGER NOT NULL, purpose TEXT NOT NULL, attempt INTEGER NOT NULL,
    value TEXT NOT NULL,
    PRIMARY KEY (generation, slot, purpose, attempt)
) STRICT;

CREATE TABLE candidates (
    id INTEGER PRIMARY KEY, generation INTEGER NOT NULL, slot INTEGER NOT NULL, operator TEXT NOT NULL,
    parents TEXT NOT NULL, model TEXT, idea TEXT NOT NULL, source TEXT NOT NULL, repairs INTEGER NOT NULL,
    failure TEXT, message TEXT, evaluation INTEGER REFERENCES evaluations, score TEXT, notes TEXT NOT NULL,
    fitness REAL AS (score ->> 'fitness'), mean_cost REAL AS (score ->> 'mean_cost')
) STRICT;
