"""`fuse`: a function runs on stand-ins, whose elementwise operations wait and become loops.

| modules | job |
|---|---|
| `steps`, `formula`, `graph` | what may wait, a list of it, and the values that do |
| `kernel`, `complex` | a formula in lanes; a warm start skips them |
| `session`, `shells` | when values are computed, and how a stand-in becomes real |
| `operations`, `deferring`, `containers`, `factors` | waiting or not, for each operation |
| `stand_ins`, `namespaces`, `uses`, `reach` | what the function sees |
| `gate`, `entrance`, `calls` | the way in and out, and the way past tracing |
| `reading`, `repeats` | what a call has read, and doing it again without a trace |
"""
