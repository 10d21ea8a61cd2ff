# Runs `samebits compare` as a user would. TOOL is the program; scratch files go in the current folder.
set(metrics ${CMAKE_CURRENT_LIST_DIR}/metrics)
set(before ${metrics}/before.csv)
set(after ${metrics}/after.csv)

# The exit status, and a pattern for what it prints. That is left in `printed`.
function(expect status pattern)
  execute_process(COMMAND ${TOOL} compare ${ARGN} RESULT_VARIABLE actual
                  OUTPUT_VARIABLE text ERROR_VARIABLE text ENCODING UTF-8)
  if(NOT actual STREQUAL status OR NOT text MATCHES "${pattern}")
    message(SEND_ERROR "compare ${ARGN}: expected ${status} and '${pattern}', got ${actual}:\n${text}")
  endif()
  set(printed "${text}" PARENT_SCOPE)
endfunction()

function(expect_refusal contents pattern)
  file(WRITE bad.csv "${contents}")
  expect(2 "^samebits compare: bad.csv${pattern}" bad.csv bad.csv ${ARGN})
endfunction()

expect(3 "not evidence of equivalence.*Verdict: inconclusive.*--margin" ${before} ${after})
expect(3 "accuracy: inconclusive.*More runs" ${before} ${after} --margin 0.02 --margin accuracy=1e-4)
expect(0 "loss: equivalent.*Verdict: equivalent" ${before} ${after} --column loss --margin=10%)
expect(0 "Verdict: identical" ${before} ${before})

# The p-values are SciPy's. Every form of the file gives the same report.
set(margins --margin loss=0.02 --margin 1%)
expect(0 "-0.019576 to 0.00635604.*Welch 0.383, Kolmogorov-Smirnov 0.418, TOST 0.0452.*Verdict: equivalent" ${before} ${after} ${margins})
set(report "${printed}")
foreach(file IN ITEMS after_spreadsheet.txt after.npz)
  expect(0 "" ${before} ${metrics}/${file} ${margins})
  if(NOT printed STREQUAL report)
    message(SEND_ERROR "${file} gives another report:\n${printed}")
  endif()
endforeach()

file(STRINGS ${after} rows REGEX "^[0-9]")
list(TRANSFORM rows REPLACE "^[0-9]+,(.*)" "\\1")
list(JOIN rows "\n" rows)
file(WRITE unnamed.csv "${rows}")
expect(0 "column 2: identical" unnamed.csv ${metrics}/after.npy)
expect(2 "unnamed.csv: has no column 'loss', only '1', '2', as it has no header" ${before} unnamed.csv)

file(WRITE noted.csv "SEED,Run,LOSS\n1,first,0.31\n2,second,0.32\n3,third,0.30\n")
expect(0 "^loss: equivalent" ${before} noted.csv --column Loss --margin LOSS=0.1)
expect(2 "noted.csv: has no column 'accuracy'" ${before} noted.csv)
expect(2 "noted.csv: has no column 'accuracy'" noted.csv ${before})

file(WRITE tensors.csv "loss,epochs,accuracy\n0.31,9,tensor(0.95)\n0.32,8,tensor(0.96)\n")
expect(0 "Not compared, as they are text in tensors.csv: 'accuracy'\nVerdict" tensors.csv tensors.csv)

file(WRITE column.txt "Run time\n1.5\n1.25\n1.75\n1.5\n")
file(WRITE row.txt "9.5 9.25 9.75 9.5 9")
expect(1 "^different \\(the means differ\\).*4 values.*5 values" column.txt row.txt)
expect(0 "Verdict: equivalent" column.txt row.txt --margin 10)

file(WRITE names.csv "\"a\tb\",\"two\nlines\",損失（😀）\n1,2,3\n2,3,4\n")
expect(0 "^a\\\\tb: .*two\\\\nlines: .*損失（😀）: " names.csv names.csv --margin 損失（😀）=1)

expect_refusal("" ": holds no numbers")
expect_refusal("1\n" ": the sample has one value")
expect_refusal("1\nnan\n2\n" ":2: 'nan' in column 1 is a missing or non-finite value")
expect_refusal("a,b\n1,2\n3\n" ":3: 1 value, but line 2 has 2")
expect_refusal("loss,epochs\n0.5,10\n0.6,10\n" ": column 'epochs' is constant: all 2 values are 10")
expect_refusal("a,a\n1,2\n3,4\n" ": has two columns named 'a'")
expect_refusal("Seed,a\n7,2\n7,4\n" ": seed 7 has more than one row")
expect_refusal("a\n-1\n1\n" ": the mean of 'a' is 0" --margin 1%)
expect(2 "has no column 'los', only 'seed', 'loss', 'accuracy'" ${before} ${after} --margin los=1)
expect(2 "absent.csv: cannot open" ${before} absent.csv)
expect(2 "--margin takes a positive number" ${before} ${after} --margin 0)
expect(2 "--alpha must be below 0.5" ${before} ${after} --alpha 0.95)
expect(2 "--margin needs a value" ${before} ${after} --margin)
expect(2 "it takes two files, not 1" ${before})
