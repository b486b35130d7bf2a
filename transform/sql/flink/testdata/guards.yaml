version: 1
name: guards
source:
  topic: guards
  since: 2023-11-14T22:13:20.001Z
target:
  topic: guards-v2
value:
  from: [guards/source-1.avsc]
  to: guards/target.avsc
  steps:
    - {cast: narrow}
    - {cast: exact}
    - {cast: rounded, round: half_up}
    - {cast: cut, round: down}
    - {cast: whole}
    - {cast: digits}
    - {cast: amount}
    - {cast: flag}
    - {cast: bit}
    - {cast: on}
    - {cast: token}
    - {cast: code, symbols: {1: ONE, 2: TWO}}
    - {cast: currency, symbols: {EURO: EUR}}
    - {cast: seconds, unit: seconds}
    - {cast: micros}
    - {cast: floored, round: floor}
    - {cast: day, unit: days}
    - {cast: noon, unit: millis}
    - {cast: maybe, if_null: -1}
    - {cast: needed}
    - {coalesce: fee, from: ['cents * 0.01', '0']}
    - {set: product, expr: 'seconds * narrow - 1'}
    - {set: label, expr: 'len(name) > 3 && name startsWith "a" ? upper(name) : lower(name) + "!"'}
    - {set: first, expr: 'split(name, "--")[0]'}
    - {set: known, expr: 'maybe in [1, 2] || maybe == cents || name contains "é"'}
    - {set: place, expr: '$offset + $partition'}
    - {add: odd, value: "'); DROP -- `x`\n\\u0027 é"}
    - {add: launch, value: '2020-02-29T12:00:00.5Z'}
    - {add: rate, value: 0.1}
    - {add: money, value: {value: 1.5, unit: EUR}}
where: 'name != "skip"'
on_error: dead_letter
