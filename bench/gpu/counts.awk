# Adds up an emulator's lines between the benchmark's "begin" and "end", for each side of a row.
BEGIN { FS = "\t" }
$1 == "kernel" { for (i = 1; i <= NF; ++i) column[$i] = i; next }
$1 == "begin" && $2 == "ours" { name[++rows] = $3; peer[rows] = $4 }
$1 == "begin" { side = $2; next }
$1 == "end" { side = ""; next }
NF < 2 { print > "/dev/stderr"; next }
side != "" {
  instructions[rows, side] += $column["warp_instructions"]
  sectors[rows, side] += $column["sectors"]
}

function cells(count, row) {
  if (!count[row, "peer"]) return sprintf("%d | - | -", count[row, "ours"])
  return sprintf("%d | %d | %.2f", count[row, "ours"], count[row, "peer"],
                 count[row, "ours"] / count[row, "peer"])
}

END {
  if (!instructions[1, "ours"]) {
    print "counts: the emulator printed no counts" > "/dev/stderr"
    exit 1
  }
  print "| Operation | Peer | Instructions | Peer's | Ratio | Sectors | Peer's | Ratio |"
  print "|---|---|--:|--:|--:|--:|--:|--:|"
  for (row = 1; row <= rows; ++row) {
    if (!instructions[row, "peer"] && (name[row] == name[row - 1] || name[row] == name[row + 1])) continue
    printf "| %s | %s | %s | %s |\n", name[row], instructions[row, "peer"] ? peer[row] : "-",
           cells(instructions, row), cells(sectors, row)
    if (name[row] ~ /^tree sum/ && (instructions[row, "ours"] > 2 * instructions[row, "peer"] ||
                                    sectors[row, "ours"] > 1.05 * sectors[row, "peer"])) missed = 1
  }
  if (missed) print "counts: a tree sum has over twice CUB's instructions, or 1.05 times its sectors" > "/dev/stderr"
  exit missed
}
