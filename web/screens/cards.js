// The markup of the four cards that both pages have. Nothing that a person typed enters it.

export const CARDS = `
  <section class="card seat">
    <h2><i>1</i>Sit comfortably</h2>
    <div class="camera">
      <canvas id="camera" width="640" height="480" aria-label="Mirrored camera preview"></canvas>
      <p id="advice" role="status"></p>
    </div>
    <small id="no-preview" hidden>The camera's picture is off, for privacy. The tracker's web_preview setting turns it on.</small>
    <ul class="checks">
      <li id="distance"><b>Distance</b><span></span></li>
      <li id="position"><b>Position</b><span></span></li>
      <li id="light"><b>Light</b><span></span></li>
    </ul>
  </section>

  <div class="steps">
    <form id="calibrate" class="card">
      <h2><i>2</i>Calibrate</h2>
      <div class="routines" role="radiogroup" aria-label="Routine">
        <label><input type="radio" name="routine" value="grid5"><b>5 dots</b><small>quickest</small></label>
        <label><input type="radio" name="routine" value="grid9" checked><b>9 dots</b><small>standard</small></label>
        <label><input type="radio" name="routine" value="grid16"><b>16 dots</b><small>thorough</small></label>
        <label><input type="radio" name="routine" value="pursuit"><b>Pursuit</b><small>moving dot</small></label>
      </div>
      <label class="option"><input type="checkbox" name="head_motion">Add a head-motion step <small>10 s more</small></label>
      <div class="buttons spread">
        <label class="option">Screen diagonal
          <input type="number" id="diagonal" min="3" max="300" step="any" placeholder="optional"> in</label>
        <button class="primary" data-key="c">Calibrate <kbd aria-hidden="true">C</kbd></button>
      </div>
    </form>

    <section class="card">
      <h2><i>3</i>See how far to trust it</h2>
      <p id="calibration" role="status"></p>
      <div class="buttons">
        <button id="claim" class="primary" hidden>This is me</button>
        <button id="reload" class="primary" hidden>Load it again</button>
        <button id="validate" data-key="a" data-needs-calibration>Check accuracy <kbd aria-hidden="true">A</kbd></button>
        <button id="touch-up" data-key="t" data-needs-calibration>Touch up <kbd aria-hidden="true">T</kbd></button>
        <button id="reset" class="quiet" data-needs-calibration>Discard</button>
      </div>
      <label class="option">
        <input type="checkbox" id="learn" data-needs-calibration>Learn from my clicks <small id="clicks"></small>
      </label>
    </section>

    <section class="card">
      <h2><i>4</i>Keep it for next time</h2>
      <form id="save" class="buttons">
        <input type="text" name="profile" placeholder="Profile name" aria-label="Profile name" required
          autocomplete="off" data-needs-calibration>
        <button data-needs-calibration>Save</button>
        <small>Saving stores the shape of your face, which can identify you.</small>
        <label class="option"><input type="checkbox" name="eye_pixels" checked data-needs-calibration>
          Also store pictures of my eyes <small>more accurate</small></label>
      </form>
      <ul id="profiles" class="profiles"></ul>
    </section>
  </div>
`;
